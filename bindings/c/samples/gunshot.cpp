// The same scene as gunshot.c, as an engine would host it: it mirrors people through a feed.
// Usage: gunshot_cpp WORLD SAVE_FILE

#include <townsfolk.h>

#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

class Game {
public:
  explicit Game(const char *folder) {
    TfContent content = 0;
    check(tf_content_open(tf(), folder, &content));
    check(tf_world_build(tf(), content, &world));
    check(tf_feed_create(tf(), 0, 0, &feed));
    start(0);
  }

  const TfService *tf() const { return service.get(); }

  void check(TfStatus status) const {
    if (status == TF_STATUS_OK) return;
    TfBuffer size{};
    tf_message(tf(), &size);
    std::string text(size.length, ' ');
    TfBuffer buffer{text.data(), text.size() + 1, 0};
    tf_message(tf(), &buffer);
    throw std::runtime_error(text);
  }

  void step(uint64_t ticks) {
    TfFrame frame = 0;
    check(tf_town_step(tf(), town, ticks));
    check(tf_town_frame(tf(), town, &frame));
    check(tf_feed_read(tf(), feed, frame));
    check(tf_release(tf(), frame));
    for (TfChange change : {TF_CHANGE_APPEARED, TF_CHANGE_CHANGED}) {
      for (const TfPerson &person : list<TfPerson>(change)) mirror[person.id] = person;
    }
    for (const TfMove &move : list<TfMove>(TF_CHANGE_MOVED)) mirror.at(move.id).pose = move.pose;
    for (TfAgent gone : list<TfAgent>(TF_CHANGE_VANISHED)) mirror.erase(gone);
  }

  void reload(const char *path) {
    TfSave save = 0;
    check(tf_town_save(tf(), town, &save));
    check(tf_save_write(tf(), save, path));
    check(tf_release(tf(), save));
    check(tf_release(tf(), town));
    check(tf_save_read(tf(), path, &save));
    start(save);
  }

  TfTown town = 0;
  std::map<TfAgent, TfPerson> mirror;

private:
  void start(TfSave save) {
    TfTownOptions options{};
    options.size = sizeof options;
    options.seed = 7;
    options.save = save;
    check(tf_town_start(tf(), world, &options, &town));
  }

  template <typename T> std::vector<T> list(TfChange change) const {
    TfBuffer size{};
    tf_feed_list(tf(), feed, change, sizeof(T), &size);
    std::vector<T> all(size.length);
    TfBuffer buffer{all.data(), all.size(), 0};
    check(tf_feed_list(tf(), feed, change, sizeof(T), &buffer));
    return all;
  }

  std::unique_ptr<TfService, decltype(&tf_service_destroy)> service{tf_service_create(), tf_service_destroy};
  TfWorld world = 0;
  TfFeed feed = 0;
};

void play(const char *folder, const char *save) {
  Game game(folder);
  TfAgent sitter = 0;
  TfSpawn spawn{};
  spawn.size = sizeof spawn;
  spawn.position = {0, -1, 0};
  spawn.name = "sitter";
  game.check(tf_town_set_observer(game.tf(), game.town, 0, {0, 0, 0}));
  game.check(tf_town_spawn(game.tf(), game.town, &spawn, &sitter));
  game.check(tf_town_order(game.tf(), game.town, sitter, R"({"name": "use_scenario", "place": "bench"})", nullptr));
  game.step(120);
  if (!(game.mirror.at(sitter).flags & TF_FLAG_SEATED)) throw std::runtime_error("nobody sits");

  TfTicket shot = 0;
  TfEvent event{};
  event.size = sizeof event;
  game.check(tf_town_stimulus(game.tf(), game.town, "gunshot", {5, 2, 0}, &shot));
  game.step(30);
  while (tf_town_next_event(game.tf(), game.town, &event) == TF_STATUS_OK) {
    if (event.agent == sitter && event.cause == shot && std::string_view(event.kind) == "task_started") {
      std::cout << "the sitter begins " << event.subject << "\n";
    }
  }

  uint64_t hash = 0;
  game.reload(save);
  game.step(30);
  if (game.mirror.at(sitter).flags & TF_FLAG_SEATED) throw std::runtime_error("it sits on");
  game.check(tf_town_state_hash(game.tf(), game.town, &hash));
  std::cout << "hash " << std::hex << std::setw(16) << std::setfill('0') << hash << "\n";
}

} // namespace

int main(int count, char **arguments) try {
  if (count != 3) throw std::runtime_error("usage: gunshot_cpp WORLD SAVE_FILE");
  play(arguments[1], arguments[2]);
} catch (const std::exception &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
