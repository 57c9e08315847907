// Tests the parts of the C API that the samples leave out, and the errors for calling it wrongly.

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <townsfolk.h>

static TfService *tf;
static char text[16384];
#define TEXT (&(TfBuffer){text, sizeof text, 0})
#define AT(x, y) ((TfVec3){x, y, 0})

static void expect(int holds, int line) {
  if (holds) return;
  tf_message(tf, TEXT);
  fprintf(stderr, "api.c:%d does not hold; the last message is: %s\n", line, text);
  exit(1);
}
#define EXPECT(holds) expect(holds, __LINE__)
#define OK(call) EXPECT((call) == TF_STATUS_OK)
#define FAILS(call, status, words) EXPECT((call) == TF_STATUS_##status && !tf_message(tf, TEXT) && strstr(text, words))

static const TfTownOptions PLAIN = {.size = sizeof PLAIN, .history = 4096};

static TfWorld build_world(void) {
  const TfVec3 corners[] = {AT(-30, -30), AT(30, -30), AT(30, 30), AT(-30, 30)};
  const TfVec3 wall[] = {AT(9, -9), AT(10, -9), AT(10, 9), AT(9, 9)};
  const TfVec3 way[] = {AT(29, 0), AT(60, 0)};
  const uint32_t triangles[] = {0, 1, 2, 0, 2, 3};
  TfContent content;
  TfWorld world;
  OK(tf_content_create(tf, &content));
  OK(tf_content_add_mesh(tf, content, corners, 4, triangles, 6, 0));
  OK(tf_content_add_obstacle(tf, content, wall, 4, 2));
  OK(tf_content_add_way(tf, content, way, 2, 3));
  OK(tf_content_add_place(tf, content, "bench", "bench", AT(0, 0), 0, 1));
  FAILS(tf_content_add_toml(tf, content, "population = ["), CONTENT, "population");
  OK(tf_content_add_toml(tf, content, "population.behaviour = 'idle'\necology.radius = 0\nfact.world.is_feast = false\n"
                                      "road = [{ name = 'main', points = [[-90, 50], [90, 50]] }]"));
  OK(tf_world_build(tf, content, &world));
  OK(tf_release(tf, content));
  return world;
}

static TfAgent spawn(TfTown town, TfVec3 position, const char *name) {
  TfAgent agent;
  OK(tf_town_spawn(tf, town, &(TfSpawn){.size = sizeof(TfSpawn), .position = position, .name = name, .game_tag = 42}, &agent));
  return agent;
}

// Each text of the event that was last taken must be a value in its JSON, and its kind the JSON's `event`.
static void expect_event_matches_its_json(TfTown town, const TfEvent *event) {
  static char json[1 << 16];
  char wanted[TF_WORD + 16];
  OK(tf_town_event_json(tf, town, &(TfBuffer){json, sizeof json, 0}));
  snprintf(wanted, sizeof wanted, "\"event\":\"%s\"", event->kind);
  EXPECT(strstr(json, wanted) != NULL);
  const char *texts[] = {event->subject, event->detail, event->outcome};
  for (size_t at = 0; at < 3; at++) {
    snprintf(wanted, sizeof wanted, ":\"%s", texts[at]);
    EXPECT(strstr(json, wanted) != NULL);
  }
}

static TfEvent await(TfTown town, const char *kind, TfTicket ticket) {
  TfEvent event = {.size = sizeof event};
  for (int ticks = 0; ticks < 300; ticks++) {
    while (tf_town_next_event(tf, town, &event) == TF_STATUS_OK) {
      expect_event_matches_its_json(town, &event);
      if (!strcmp(event.kind, kind) && event.ticket == ticket) return event;
    }
    OK(tf_town_step(tf, town, 1));
  }
  fprintf(stderr, "no event %s has come\n", kind);
  exit(1);
}

static TfFrame frame_of(TfTown town) {
  TfFrame frame;
  OK(tf_town_frame(tf, town, &frame));
  return frame;
}

static TfPerson person(TfTown town, TfAgent agent) {
  TfPerson found = {.size = sizeof found};
  OK(tf_frame_person(tf, frame_of(town), agent, &found));
  return found;
}

static void wrong_calls_are_refused_by_name(TfWorld world, TfTown town) {
  TfTown other = 1;
  TfService *stranger = tf_service_create();
  TfFrame frame = frame_of(town);
  EXPECT(tf_town_step(NULL, town, 1) == TF_STATUS_NULL && tf_town_step(stranger, town, 1) == TF_STATUS_STALE);
  tf_service_destroy(stranger);
  tf_service_destroy(NULL);
  FAILS(tf_town_step(tf, world, 1), STALE, "is no town");
  FAILS(tf_town_step(tf, 0, 1), STALE, "is no town");
  OK(tf_release(tf, frame));
  FAILS(tf_release(tf, frame), STALE, "is no handle");
  FAILS(tf_frame_info(tf, frame, &(TfFrameInfo){.size = sizeof(TfFrameInfo)}), STALE, "is no frame");
  FAILS(tf_town_start(tf, world, NULL, &other), NULL, "`options`");
  EXPECT(other == 0);
  FAILS(tf_town_start(tf, world, &PLAIN, NULL), NULL, "`town`");
  FAILS(tf_town_start(tf, world, &(TfTownOptions){0}, &other), INVALID, "sizeof");
  FAILS(tf_town_send(tf, town, NULL, NULL), NULL, "`json`");
  FAILS(tf_town_send(tf, town, "\xff", NULL), INVALID, "UTF-8");
  FAILS(tf_town_send(tf, town, "{\"command\": \"dance\"}", NULL), INVALID, "dance");
  FAILS(tf_town_stimulus(tf, town, "gunshot", AT(NAN, 0), NULL), INVALID, "NaN");
  FAILS(tf_town_answer(tf, town, (TfRequest){0}, -1), INVALID, "no TfAnswer");
  FAILS(tf_town_losses(tf, town, &(TfBuffer){NULL, 9, 0}), NULL, "`data`");
  FAILS(tf_town_next_event(tf, town, NULL), NULL, "`event`");
  FAILS(tf_drain_logs(tf, NULL, NULL), NULL, "`logger`");
  FAILS(tf_save_from_bytes(tf, "rubbish", 7, &other), LOAD, "save");
  FAILS(tf_save_from_bytes(tf, NULL, 7, &other), NULL, "`bytes`");
  FAILS(tf_content_open(tf, "no such folder", &other), CONTENT, "no such folder");
}

static void structs_are_kept_to_their_sizes(TfTown town) {
  TfAgent agent = spawn(town, AT(-20, -20), NULL);
  OK(tf_town_step(tf, town, 1));
  TfPerson slipped = {.size = sizeof(TfPerson *)};
  FAILS(tf_frame_person(tf, frame_of(town), agent, &slipped), INVALID, "sizeof");

  struct { TfPerson person; uint64_t later; } newer[2] = {{.later = 1}, {.later = 1}};
  TfBuffer list = {newer, 0, 0};
  FAILS(tf_frame_near(tf, frame_of(town), AT(-20, -20), 1, sizeof newer[0], &list), TOO_SMALL, "needs 1");
  list.capacity = list.length;
  OK(tf_frame_near(tf, frame_of(town), AT(-20, -20), 1, sizeof newer[0], &list));
  EXPECT(newer[0].person.id == agent && newer[0].later == 0 && newer[1].later == 1);
}

static void the_game_runs_a_task_and_moves_a_body(TfTown town) {
  TfAgent smith = spawn(town, AT(-5, 5), "smith");
  TfTicket order;
  OK(tf_town_serve(tf, town, "action"));
  OK(tf_town_order(tf, town, smith, "{\"name\": \"host_action\", \"action\": \"hammer\", \"seconds\": 5}", &order));
  TfEvent asked = await(town, "requested", 0);
  EXPECT(asked.agent == smith && !strcmp(asked.subject, "action") && !strcmp(asked.detail, "hammer"));
  OK(tf_town_event_json(tf, town, TEXT));
  EXPECT(strstr(text, "\"deadline\"") != NULL);
  OK(tf_town_answer(tf, town, asked.request, TF_ANSWER_DONE));
  EXPECT(!strcmp(await(town, "finished", order).outcome, "succeeded"));

  OK(tf_town_take_body(tf, town, smith, 1, NULL));
  OK(tf_town_order(tf, town, smith, "{\"name\": \"go_to\", \"to\": [-5, 6]}", &order));
  asked = await(town, "requested", 0);
  TfPerson walker = person(town, smith);
  EXPECT(!strcmp(asked.subject, "move") && walker.flags == TF_FLAG_HOSTED && walker.target.y == 6 && walker.wanted_speed > 0);
  OK(tf_town_explain(tf, town, smith, TEXT));
  EXPECT(strstr(text, "ordered go_to") != NULL);
  TfPoseReport report = {.size = sizeof report, .agent = smith, .position = {600, -500, 0}, .given = TF_GIVEN_HEADING};
  OK(tf_space_to_town(tf, TF_SPACE_UNREAL, AT(0, 0), &report.position, NULL, &report.heading));
  OK(tf_town_report_pose(tf, town, &report));
  OK(tf_town_answer(tf, town, asked.request, TF_ANSWER_DONE));
  EXPECT(!strcmp(await(town, "finished", order).outcome, "succeeded") && fabsf(person(town, smith).pose.position.y - 6) < 0.01f);
}

static void frames_answer_questions(TfWorld world, TfTown town) {
  TfAgent car, found, sitter = spawn(town, AT(0, -1), "sitter");
  TfVehicleSpawn vehicle = {.size = sizeof vehicle, .position = AT(0, 48.4f), .model = "van"};
  OK(tf_town_spawn_vehicle(tf, town, &vehicle, &car));
  OK(tf_town_send(tf, town, "[{\"command\": \"set_fact\", \"name\": \"is_feast\", \"value\": true},"
                            " {\"command\": \"order\", \"agent\": \"sitter\", \"task\": {\"name\": \"use_scenario\", \"place\": \"bench\"}}]", NULL));
  OK(tf_town_step(tf, town, 120));
  TfFrame frame = frame_of(town);
  uint32_t holds;
  TfVec3 corners[16];
  TfBuffer path = {corners, 16, 0};
  TfVehicle van = {.size = sizeof van}, all[1];
  EXPECT(!tf_frame_holder(tf, frame, "bench/0", &found) && found == sitter && !strcmp(person(town, sitter).cue, "sit"));
  EXPECT(!tf_frame_find(tf, frame, "sitter", &found) && found == sitter);
  EXPECT(tf_frame_find(tf, frame, "nobody", &found) == TF_STATUS_NOTHING);
  EXPECT(!tf_frame_holds(tf, frame, "is_feast", 0, &holds) && holds == 1);
  EXPECT(!tf_frame_fact(tf, frame, "is_feast", 0, TEXT) && !strcmp(text, "true"));
  EXPECT(tf_frame_link(tf, frame, "bench", TEXT) == TF_STATUS_NOTHING);
  EXPECT(!tf_frame_alerts(tf, frame, TEXT) && !strcmp(text, "[]"));
  EXPECT(!tf_frame_troubles(tf, frame, 1, TEXT) && strstr(text, "\"inside_wall\":0"));
  EXPECT(!tf_frame_path(tf, frame, AT(0, 2), AT(20, 2), &path) && path.length > 2);
  float metres = 0;
  EXPECT(!tf_frame_walking_distance(tf, frame, NULL, AT(0, 2), AT(20, 2), &metres) && metres > 20);
  EXPECT(!tf_frame_is_line_clear(tf, frame, AT(0, 2), AT(1, 2), &holds) && holds == 1);
  EXPECT(!tf_frame_vehicle(tf, frame, car, &van) && !strcmp(van.model, "van"));
  EXPECT(!tf_frame_vehicles(tf, frame, sizeof all[0], &(TfBuffer){all, 1, 0}) && all[0].id == car);
  EXPECT(!tf_frame_json(tf, frame, car, TEXT) && strstr(text, "\"handling\""));
  EXPECT(!tf_agent_text(tf, car, TEXT) && !tf_agent_parse(tf, text, &found) && found == car);
  EXPECT(!tf_world_place(tf, world, "bench", corners) && corners[0].x == 0);
  OK(tf_world_faults(tf, world, TEXT));

  TfFeed feed;
  FAILS(tf_feed_create(tf, 0, NAN, &feed), INVALID, "radius");
  OK(tf_feed_create(tf, 0, 100, &feed));
  OK(tf_feed_set_space(tf, feed, TF_SPACE_UNITY, AT(0, 40)));
  OK(tf_feed_read(tf, feed, frame));
  EXPECT(!tf_feed_list(tf, feed, TF_CHANGE_VEHICLES, sizeof all[0], &(TfBuffer){all, 1, 0}) && fabsf(all[0].pose.position.z - 8.4f) < 0.5f);
}

static void a_player_takes_a_car_whose_controls_come_through_a_seam(TfWorld world) {
  TfTown town;
  TfAgent car, player;
  TfTicket ticket;
  TfSeam seam;
  TfDrive drive = {.size = sizeof drive};
  TfVehicle seen = {.size = sizeof seen};
  OK(tf_town_start(tf, world, &PLAIN, &town));
  OK(tf_town_set_observer(tf, town, 0, AT(0, 40)));
  OK(tf_town_spawn(tf, town, &(TfSpawn){.size = sizeof(TfSpawn), .position = AT(0, 20), .is_player = 1}, &player));
  TfVehicleSpawn parked = {.size = sizeof parked, .position = AT(0, 48.4f), .model = "car", .is_hosted = 1, .options = TF_VEHICLE_STAND_IN};
  OK(tf_town_spawn_vehicle(tf, town, &parked, &car));
  OK(tf_town_step(tf, town, 30));
  OK(tf_seam_create(tf, &seam));
  OK(tf_seam_submit(tf, seam, frame_of(town), car));
  EXPECT(!tf_seam_integrate(tf, seam, &drive) && drive.vehicle == car && drive.mass == 1400);
  EXPECT(tf_seam_integrate(tf, seam, &drive) == TF_STATUS_NOTHING);

  OK(tf_town_enter_vehicle(tf, town, player, car, 0, 1, &ticket));
  OK(tf_town_step(tf, town, 60));
  EXPECT(!tf_frame_vehicle(tf, frame_of(town), car, &seen) && seen.driver == player && seen.appearance != 0);
  OK(tf_seam_submit(tf, seam, frame_of(town), car));
  EXPECT(!tf_seam_integrate(tf, seam, &drive) && drive.released == car && !drive.vehicle);
  OK(tf_town_leave_vehicle(tf, town, player, &ticket));
  EXPECT(!strcmp(await(town, "finished", ticket).detail, "left") && !person(town, player).aboard);
  OK(tf_release(tf, town));
}

static void frames_answer_questions_on_roads(TfTown town) {
  const TfFrame frame = frame_of(town);
  const float west = 3, unsound = NAN;
  TfLanePoint eastbound = {.size = sizeof eastbound}, westbound = {.size = sizeof westbound};
  OK(tf_frame_nearest_lane(tf, frame, AT(0, 47), NULL, &eastbound));
  OK(tf_frame_nearest_lane(tf, frame, AT(0, 47), &west, &westbound));
  EXPECT(fabsf(eastbound.offset - 1.4f) < 0.01f && fabsf(westbound.position.y - 51.6f) < 0.01f);
  FAILS(tf_frame_nearest_lane(tf, frame, AT(0, 47), &unsound, &westbound), INVALID, "heading");

  TfLaneInfo lane = {.size = sizeof lane};
  TfVec3 points[64];
  TfLane lanes[4], turn;
  TfBuffer line = {points, 64, 0};
  OK(tf_frame_lane(tf, frame, eastbound.lane, &lane, &line));
  EXPECT(lane.oncoming == westbound.lane && !lane.left && !lane.turn[0] && line.length == 2 && points[0].x < points[1].x);
  OK(tf_frame_lane_connections(tf, frame, eastbound.lane, &(TfBuffer){&turn, 1, 0}, NULL));
  EXPECT(!tf_frame_lane(tf, frame, turn, &lane, NULL) && !strcmp(lane.turn, "round"));
  EXPECT(tf_frame_lane(tf, frame, 0, &lane, NULL) == TF_STATUS_NOTHING);

  TfRouteInfo route = {.size = sizeof route};
  TfBuffer no_room = {NULL, 0, 0}, list = {lanes, 4, 0};
  FAILS(tf_frame_road_route(tf, frame, eastbound.position, westbound.position, &route, &no_room, &list), TOO_SMALL, "room");
  EXPECT(no_room.length > 3 && list.length == 3);
  OK(tf_frame_road_route(tf, frame, eastbound.position, westbound.position, &route, &line, &list));
  EXPECT(lanes[1] == turn && line.length == no_room.length && route.length > 150 && route.seconds > 15);
  FAILS(tf_frame_road_route(tf, frame, AT(NAN, 0), AT(0, 0), &route, NULL, NULL), INVALID, "position");
}

static void a_chunk_comes_and_goes(TfTown town) {
  TfContent chunk;
  TfAgent stool;
  OK(tf_content_create(tf, &chunk));
  OK(tf_content_add_place(tf, chunk, "stool", "bench", AT(-9, -9), 0, 1));
  OK(tf_town_set_chunk(tf, town, "fair", chunk, 0, NULL));
  OK(tf_town_step(tf, town, 2));
  OK(tf_frame_find(tf, frame_of(town), "stool", &stool));
  OK(tf_town_set_chunk(tf, town, "fair", 0, 0, NULL));
  OK(tf_town_step(tf, town, 2));
  EXPECT(tf_frame_find(tf, frame_of(town), "stool", &stool) == TF_STATUS_NOTHING);
  OK(tf_content_add_toml(tf, chunk, "population.people = 9"));
  FAILS(tf_town_set_chunk(tf, town, "fair", chunk, 0, NULL), INVALID, "population.people");
}

enum { BUILDERS = 4 };
struct Builder {
  TfTown town;
  char name[8];
  float y;
};

static void *add_a_lane(void *argument) {
  const struct Builder *builder = argument;
  const TfVec3 way[] = {AT(60, 0), AT(80, builder->y)};
  TfContent chunk;
  OK(tf_content_create(tf, &chunk));
  OK(tf_content_add_way(tf, chunk, way, 2, 3));
  OK(tf_content_add_place(tf, chunk, builder->name, "bench", way[1], 0, 1));
  OK(tf_town_set_chunk(tf, builder->town, builder->name, chunk, 0, NULL));
  return NULL;
}

static void chunks_that_are_built_at_once_are_all_kept(TfTown town) {
  struct Builder builders[BUILDERS];
  pthread_t threads[BUILDERS];
  TfAgent bench;
  for (int n = 0; n < BUILDERS; n++) {
    builders[n] = (struct Builder){town, {'s', 'e', 'a', 't', (char)('0' + n)}, 9.0f * (float)n};
    EXPECT(!pthread_create(&threads[n], NULL, add_a_lane, &builders[n]));
  }
  for (int n = 0; n < BUILDERS; n++) EXPECT(!pthread_join(threads[n], NULL));
  OK(tf_town_step(tf, town, 2));
  for (int n = 0; n < BUILDERS; n++) OK(tf_frame_find(tf, frame_of(town), builders[n].name, &bench));
}

static void hear(void *user, TfLevel level, const char *line) {
  // A logger may call the API again.
  OK(tf_agent_text(tf, 1, TEXT));
  if (level == TF_LEVEL_DETAIL && strstr(line, "injected fault")) *(pthread_t *)user = pthread_self();
}

static void a_panic_is_logged_on_the_callers_thread_and_a_background_town_saves(TfTown town) {
  pthread_t heard_on;
  memset(&heard_on, 0, sizeof heard_on);
  OK(tf_town_send(tf, town, "{\"command\": \"fault\", \"agent\": \"sitter\"}", NULL));
  EXPECT(!strcmp(await(town, "restarted", 0).detail, "injected fault"));
  OK(tf_drain_logs(tf, hear, &heard_on));
  EXPECT(pthread_equal(heard_on, pthread_self()));

  TfSaving saving;
  TfSave save;
  TfStatus status;
  OK(tf_town_set_speed(tf, town, 2));
  OK(tf_town_start_save(tf, town, &saving));
  while ((status = tf_saving_poll(tf, saving, &save)) == TF_STATUS_NOTHING) continue;
  EXPECT(status == TF_STATUS_OK && save != 0);
}

static void a_loaded_town_has_its_note_and_asks_again(void) {
  TfContent content;
  TfWorld world;
  TfTown town;
  TfSave save;
  OK(tf_content_bundled(tf, &content));
  OK(tf_world_build(tf, content, &world));
  OK(tf_town_start(tf, world, &PLAIN, &town));
  TfAgent smith = spawn(town, AT(0, 0), NULL);
  OK(tf_town_serve(tf, town, "action"));
  OK(tf_town_order(tf, town, smith, "{\"name\": \"host_action\", \"action\": \"hammer\", \"seconds\": 5}", NULL));
  OK(tf_town_step(tf, town, 3));
  await(town, "requested", 0);
  TfTicket read, unread;
  OK(tf_town_send(tf, town, "{\"command\": \"fill\"}", &read));
  OK(tf_town_send(tf, town, "{\"command\": \"fill\"}", &unread));
  await(town, "finished", read);
  OK(tf_town_save(tf, town, &save));
  OK(tf_save_set_note(tf, save, "level 2", 8));
  EXPECT(!tf_save_note(tf, save, TEXT) && !strcmp(text, "level 2"));

  TfTownOptions options = {.size = sizeof options, .save = save, .seed = 5};
  FAILS(tf_town_start(tf, world, &options, &town), INVALID, "the save has the seed 0");
  options.seed = 0;
  OK(tf_town_start(tf, world, &options, &town));
  TfEvent event = {.size = sizeof event};
  EXPECT(!tf_town_next_event(tf, town, &event) && !strcmp(event.kind, "requested") && event.agent == smith);
  EXPECT(!tf_town_next_event(tf, town, &event) && event.ticket == unread);
  EXPECT(tf_town_next_event(tf, town, &event) == TF_STATUS_NOTHING);
  EXPECT(!tf_frame_lights(tf, frame_of(town), world, AT(-80, -60), 30, TEXT) && strstr(text, "\"red\""));
}

static void a_compiled_world_opens(TfWorld world, const char *path) {
  TfWorld opened;
  TfVec3 bench;
  OK(tf_world_compile(tf, world, path));
  OK(tf_world_open(tf, path, &opened));
  EXPECT(!tf_world_place(tf, opened, "bench", &bench) && bench.x == 0);
  FILE *file = fopen(path, "wb");
  EXPECT(file && fputs("TOWNWRLD", file) >= 0 && !fclose(file));
  FAILS(tf_world_open(tf, path, &opened), LOAD, "it is cut short");
}

// The argument is the path of a file to write.
int main(int count, char **arguments) {
  if (count != 2) return 2;
  TfTown town;
  tf = tf_service_create();
  TfWorld world = build_world();
  OK(tf_town_start(tf, world, &PLAIN, &town));
  OK(tf_town_set_observer(tf, town, 0, AT(0, 0)));
  wrong_calls_are_refused_by_name(world, town);
  structs_are_kept_to_their_sizes(town);
  the_game_runs_a_task_and_moves_a_body(town);
  frames_answer_questions(world, town);
  frames_answer_questions_on_roads(town);
  a_player_takes_a_car_whose_controls_come_through_a_seam(world);
  a_chunk_comes_and_goes(town);
  chunks_that_are_built_at_once_are_all_kept(town);
  a_panic_is_logged_on_the_callers_thread_and_a_background_town_saves(town);
  a_loaded_town_has_its_note_and_asks_again();
  a_compiled_world_opens(world, arguments[1]);
  tf_service_destroy(tf);
  return 0;
}
