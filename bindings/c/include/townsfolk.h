// Townsfolk's C API. docs/c.md is its guide. cbindgen writes this file: do not edit it.
//
// - A function that can fail returns a TfStatus, and tf_message then says why.
// - Text is UTF-8 and ends in a 0. No pointer is kept after a call, and none is handed out.
// - A pointer may be null only where that is said. Elsewhere null is an error, and no crash.
// - A handle is never given twice, so a stale one is an error too. 0 is no handle, and no agent.
// - Set a struct's `size` to its sizeof, and the rest to 0 for the defaults: TfSpawn it = {sizeof it};
// - Lengths are metres, with x east, y north and z up. Headings are radians anticlockwise from east.
// - Any thread may call. Calls to one service take turns, but none waits for a world to be built or
//   for a file.

#ifndef TOWNSFOLK_H
#define TOWNSFOLK_H

#include <stddef.h>
#include <stdint.h>

// The bytes of a text field in a struct, including its final 0. Longer text is cut there, but is
// whole in the JSON.
#define TF_WORD 64

// The person is a player.
#define TF_FLAG_PLAYER 1

// The game moves the agent's body.
#define TF_FLAG_HOSTED 2

// The person is in a building, and should not be drawn.
#define TF_FLAG_INDOORS 4

// The person is dead.
#define TF_FLAG_DEAD 8

// The person occupies a scenario point.
#define TF_FLAG_SEATED 16

// The vehicle's siren is on.
#define TF_FLAG_SIREN 32

// The vehicle has a stand-in driver, who is not simulated as an agent.
#define TF_FLAG_STAND_IN 64

// The vehicle has a stand-in in the seat beside the driver.
#define TF_FLAG_STAND_IN_PASSENGER 128

// The vehicle's left indicators are blinking. With the right ones, those are its hazard lights.
#define TF_FLAG_LEFT_INDICATOR 256

// The vehicle's right indicators are blinking.
#define TF_FLAG_RIGHT_INDICATOR 512

// The vehicle's headlights are on.
#define TF_FLAG_HEADLIGHTS 1024

// The person's head should turn to its `look_at`.
#define TF_FLAG_LOOKING 2048

// The vehicle is put in the nearest free parking bay.
#define TF_VEHICLE_PARKED 1

// The vehicle has a driver, who cruises when it has no order.
#define TF_VEHICLE_STAND_IN 2

// People may take the vehicle unasked.
#define TF_VEHICLE_UNLOCKED 4

// The TfPoseReport has a `velocity`.
#define TF_GIVEN_VELOCITY 1

// The TfPoseReport has a `heading`.
#define TF_GIVEN_HEADING 2

// The TfPoseReport has a `revision`.
#define TF_GIVEN_REVISION 4

// The result of a call. tf_message describes a failure.
enum TfStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  TF_STATUS_OK = 0,
  // There is nothing to give: no more events, no such agent, no path, or no save yet.
  TF_STATUS_NOTHING = 1,
  // A pointer is null.
  TF_STATUS_NULL = 2,
  // A handle has been released, is of another type, or belongs to another service.
  TF_STATUS_STALE = 3,
  // An argument or a command is invalid. Nothing was changed.
  TF_STATUS_INVALID = 4,
  // A buffer is too small. Its `length` now says how much is needed.
  TF_STATUS_TOO_SMALL = 5,
  // A world's content is invalid.
  TF_STATUS_CONTENT = 6,
  // The town takes no more commands until it has ticked or its events are read; or the service
  // has too many handles.
  TF_STATUS_FULL = 7,
  // A file could not be written.
  TF_STATUS_SAVE = 8,
  // A save is damaged, of a newer format, or of another world.
  TF_STATUS_LOAD = 9,
  // The town has stopped for good.
  TF_STATUS_STOPPED = 10,
  // Townsfolk has panicked, which is a bug.
  TF_STATUS_PANIC = 11,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TfStatus TfStatus;
#else
typedef int32_t TfStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How serious a logged line is.
enum TfLevel
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  TF_LEVEL_ERROR = 1,
  TF_LEVEL_WARNING = 2,
  // Anything less than a warning, such as an agent's panic.
  TF_LEVEL_DETAIL = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TfLevel TfLevel;
#else
typedef int32_t TfLevel;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An agent's level of detail, which depends on its distance from the observers.
enum TfTier
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  TF_TIER_NEAR = 0,
  TF_TIER_MID = 1,
  TF_TIER_FAR = 2,
  TF_TIER_UNLOADED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TfTier TfTier;
#else
typedef int32_t TfTier;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How aware a person is of a threat.
enum TfAwareness
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  TF_AWARENESS_NEUTRAL = 0,
  TF_AWARENESS_CURIOUS = 1,
  TF_AWARENESS_SUSPICIOUS = 2,
  TF_AWARENESS_ALERT = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TfAwareness TfAwareness;
#else
typedef int32_t TfAwareness;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The answers to a request that carry no value. Send an answer with a value as JSON, with
// tf_town_send.
enum TfAnswer
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  TF_ANSWER_DONE = 0,
  TF_ANSWER_YES = 1,
  TF_ANSWER_NO = 2,
  TF_ANSWER_BLOCKED = 3,
  TF_ANSWER_FAILED = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TfAnswer TfAnswer;
#else
typedef int32_t TfAnswer;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The lists that a feed gives, with the type of each list's elements.
enum TfChange
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // A TfPerson for each person who has come into range. At the first read, that is everyone in
  // range.
  TF_CHANGE_APPEARED = 0,
  // A TfPerson for each person of whom more than the pose has changed.
  TF_CHANGE_CHANGED = 1,
  // A TfMove for each person of whom only the pose has changed.
  TF_CHANGE_MOVED = 2,
  // A TfAgent for each person who has left the range or the town.
  TF_CHANGE_VANISHED = 3,
  // A TfVehicle for every vehicle that is in range.
  TF_CHANGE_VEHICLES = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TfChange TfChange;
#else
typedef int32_t TfChange;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An engine's axes and unit. In every space but the town's, a heading is a yaw in radians, and 0
// faces north.
enum TfSpace
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Metres: x east, y north, z up.
  TF_SPACE_TOWN = 0,
  // Centimetres: x north, y east, z up.
  TF_SPACE_UNREAL = 1,
  // Metres: x east, y up, z north.
  TF_SPACE_UNITY = 2,
  // Metres: x east, y up, -z north.
  TF_SPACE_GODOT = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TfSpace TfSpace;
#else
typedef int32_t TfSpace;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One instance of the library. It owns the objects behind all its handles. A process may have
// several.
typedef struct TfService TfService;

// The id of a person, a vehicle, a place's cluster or an alert. An id is never reused.
typedef uint64_t TfAgent;

// Memory that the caller owns, for a call to fill. To ask for the length alone, give a capacity of
// 0. `data` may then be null.
typedef struct {
  void *data;
  // The room at `data`: in bytes for text and bytes, and in elements for a list.
  size_t capacity;
  // The length of the result, in the same unit. Text is followed by a 0, which is not counted
  // here.
  size_t length;
} TfBuffer;

// A running town, with threads of its own.
typedef uint64_t TfTown;

// The number of a command. The command's one result is an event "finished" with this ticket. A
// function that returns a ticket accepts a null pointer for it.
typedef uint64_t TfTicket;

// A position in metres, or a velocity in metres per second.
typedef struct {
  float x;
  float y;
  float z;
} TfVec3;

// A person to spawn. Each of the texts may be null.
typedef struct {
  uint32_t size;
  TfVec3 position;
  float heading;
  // If this is not 0, the game moves the person's body from the start, and the person does
  // nothing unless ordered.
  uint32_t is_player;
  // A number of the game's choosing, which frames show with the person.
  uint64_t game_tag;
  // A name by which commands and tf_frame_find can refer to the person.
  const char *name;
  // One of the world's archetypes, such as "guard".
  const char *archetype;
  // The task that the person runs when it has no order, written as for tf_town_order.
  const char *behaviour;
} TfSpawn;

// A vehicle to spawn.
typedef struct {
  uint32_t size;
  TfVec3 position;
  // The vehicle is put on a lane that runs roughly in this direction.
  float heading;
  // If this is not 0, the game moves the vehicle's body from the start.
  uint32_t is_hosted;
  // A number of the game's choosing, which frames show with the vehicle.
  uint64_t game_tag;
  // One of the world's `vehicle` models, such as "car".
  const char *model;
  // A name by which commands and tf_frame_find can refer to the vehicle. It may be null.
  const char *name;
  // Any of TF_VEHICLE_*.
  uint64_t options;
} TfVehicleSpawn;

// The pose of a body that the game moves.
typedef struct {
  uint32_t size;
  TfVec3 position;
  TfVec3 velocity;
  float heading;
  TfAgent agent;
  // The person's `revision`, as the game last saw it. With this, the town ignores a report that
  // was made before a teleport.
  uint32_t revision;
  // Which optional fields are set, as any of TF_GIVEN_*. A velocity or a heading that is not
  // given is worked out from the positions.
  uint32_t given;
} TfPoseReport;

// Identifies one revision of a request, for tf_town_answer.
typedef struct {
  // The agent that asks.
  TfAgent agent;
  // The request's number among that agent's requests.
  uint32_t number;
  uint32_t revision;
} TfRequest;

// The description of a world or a chunk. Nothing is checked until it is built.
typedef uint64_t TfContent;

// The most used fields of an event. A text that does not apply is empty. tf_town_event_json gives
// all the fields.
typedef struct {
  uint32_t size;
  uint32_t reserved;
  uint64_t tick;
  // The agent to whom the event happened, or 0.
  TfAgent agent;
  // The command that started the chain of causes that led to the event, or 0.
  TfTicket cause;
  // For "finished" and "command_refused", the command that the event is about.
  TfTicket ticket;
  // For "requested" and "request_ended", the request.
  TfRequest request;
  // The event's name, such as "task_started".
  char kind[TF_WORD];
  // The task, slot, alert level, voice line, act, activity, place or kind of agent that the
  // event is about. For "requested", it is the kind of question.
  char subject[TF_WORD];
  // The event's `reason`, if it has one. For "requested", it is the question's cue, action,
  // asset or link.
  char detail[TF_WORD];
  // For the end of a task, a command or a request: "succeeded", "failed", "cancelled" or
  // "interrupted".
  char outcome[TF_WORD];
  // For the outcome "interrupted", the stimulus, weapon or task that did it.
  char by[TF_WORD];
} TfEvent;

// A feed: it lists the changes among the people and vehicles round one observer since its last
// read.
typedef uint64_t TfFeed;

// The town at the end of one tick. A frame never changes. Release it after use.
typedef uint64_t TfFrame;

// A frame's time, and its numbers of people and vehicles.
typedef struct {
  uint32_t size;
  // The factor to blend poses by. For a town in the background, it is the share of a tick that
  // has passed since the frame was made. Otherwise it is 1.
  float blend;
  uint64_t tick;
  // Simulated seconds since the town began.
  double seconds;
  // The day on the game clock, counted from 1.
  uint32_t day;
  // Seconds since midnight on the game clock.
  uint32_t time_of_day;
  uint32_t people;
  uint32_t vehicles;
} TfFrameInfo;

// Where a body is at the end of a tick, and where it was at the start.
typedef struct {
  TfVec3 position;
  TfVec3 velocity;
  float heading;
  TfVec3 previous_position;
  float previous_heading;
  // A count of the body's jumps. Do not smooth between two poses that differ in this.
  uint32_t teleports;
} TfPose;

// The most used fields of a person. tf_frame_json gives all the fields.
typedef struct {
  uint32_t size;
  // Any of TF_FLAG_*.
  uint32_t flags;
  TfAgent id;
  // The number that the game gave the person.
  uint64_t game_tag;
  // The vehicle that the person is in, or 0.
  TfAgent aboard;
  TfPose pose;
  // A TfTier.
  int32_t tier;
  // A TfAwareness.
  int32_t awareness;
  // The person's health, from 0 to 1.
  float health;
  // The spot that the person is heading for, or else its own position. A feed gives this in the
  // feed's TfSpace.
  TfVec3 target;
  // The speed at which the person wants to go to `target`, in metres per second. It is 0 if the
  // person is heading nowhere.
  float wanted_speed;
  // While the game moves its body, the `revision` for a TfPoseReport.
  uint32_t revision;
  // The innermost task on the person's primary channel.
  char task[TF_WORD];
  // The phase of that task.
  char phase[TF_WORD];
  // The animation that the person should be playing, if any.
  char cue[TF_WORD];
  // The name of the model to draw the person with, if it has one.
  char model[TF_WORD];
  // A number from which to choose the person's face and clothes. It never changes.
  uint32_t appearance;
  // With TF_FLAG_LOOKING, the point that the person looks at. A feed gives this in the feed's TfSpace.
  TfVec3 look_at;
  // What the person holds, if anything.
  char prop[TF_WORD];
} TfPerson;

// The most used fields of a vehicle. tf_frame_json gives all the fields.
typedef struct {
  uint32_t size;
  // Any of TF_FLAG_*.
  uint32_t flags;
  TfAgent id;
  // The number that the game gave the vehicle.
  uint64_t game_tag;
  // The person in the driver's seat, or 0.
  TfAgent driver;
  TfPose pose;
  // A TfTier.
  int32_t tier;
  // The driver's steering, from -1 to 1. The game's physics can apply this and the next three
  // controls.
  float steering;
  // The throttle, from -1 to 1.
  float throttle;
  // The brake, from 0 to 1.
  float brake;
  // The handbrake: 0 or 1.
  float handbrake;
  // The share of its full health that the vehicle has left. At 0 it is a wreck.
  float health;
  // The vehicle's model, such as "car".
  char model[TF_WORD];
  // A bit for each seat whose door is open. The lowest is the driver's.
  uint64_t open_doors;
  // The angle of the front wheels in radians, positive to the left.
  float wheel_angle;
  // A number from which to choose the vehicle's paint. It never changes.
  uint32_t appearance;
  // With TF_FLAG_STAND_IN, the `appearance` that the driver has when it is a person.
  uint32_t driver_appearance;
  // The same for the passenger, with TF_FLAG_STAND_IN_PASSENGER.
  uint32_t passenger_appearance;
  // The bus line that the vehicle serves, if any.
  char bus_line[TF_WORD];
} TfVehicle;

// Content that is checked and ready to run. Several towns can share one world.
typedef uint64_t TfWorld;

// A callback that takes one logged line. `text` is valid until the callback returns. The callback
// may call the API, and must not throw.
typedef void (*TfLogger)(void *user, TfLevel level, const char *text);

// Carries one vehicle's controls to the game's physics, each set of them once.
typedef uint64_t TfSeam;

// What the game's physics is to do with a vehicle.
typedef struct {
  uint32_t size;
  // The steering, from -1 to 1. A value of 1 turns the wheels by `lock`.
  float steering;
  // The vehicle to apply the controls to, or 0 if there are none. They hold until the next.
  TfAgent vehicle;
  // A vehicle that the town no longer drives, or 0. Drop its controls.
  TfAgent released;
  // The throttle, from -1 to 1.
  float throttle;
  // The brake, from 0 to 1.
  float brake;
  // The handbrake: 0 or 1.
  float handbrake;
  // The speed that the town expects from the controls, in metres per second.
  float speed;
  // The vehicle's mass, in kilograms.
  float mass;
  // The metres between its axles.
  float wheelbase;
  // The greatest angle of its front wheels, in radians.
  float lock;
  // Its acceleration at full throttle, in metres per second squared.
  float acceleration;
  // Its deceleration at full brake, in metres per second squared.
  float braking;
  // Its top speed, in metres per second.
  float top_speed;
} TfDrive;

// The id of a lane, or of a connector through a junction. It stays the same across chunks, reloads
// and saves, for as long as the lane's shape does. 0 is no lane.
typedef uint64_t TfLane;

// The point of a lane's centre line that is nearest to some position.
typedef struct {
  uint32_t size;
  // The direction of travel at the point.
  float heading;
  TfLane lane;
  TfVec3 position;
  // The metres from the lane's start to the point.
  float along;
  // The metres by which the position lies to the right of the lane. It is negative on the left.
  float offset;
  // The metres from the position to the point.
  float distance;
} TfLanePoint;

// A lane's figures, and the lanes beside it. Left and right are as its drivers see them.
typedef struct {
  uint32_t size;
  // The length, in metres.
  float length;
  // The width, in metres.
  float width;
  // The speed limit without any speed zone, in metres a second.
  float speed;
  // The adjacent lane on the left if it runs the same way, or 0.
  TfLane left;
  // The adjacent lane on the right if it runs the same way, or 0.
  TfLane right;
  // The nearest lane of the same road that runs the other way, or 0.
  TfLane oncoming;
  // For a connector, "straight", "left", "right" or "round". It is empty for an ordinary lane.
  char turn[TF_WORD];
} TfLaneInfo;

// The totals of a route by road.
typedef struct {
  uint32_t size;
  // The length, in metres.
  float length;
  // An estimate of the time that a car takes, in simulated seconds.
  float seconds;
} TfRouteInfo;

// A save that is under way.
typedef uint64_t TfSaving;

// A town's whole state. To load one, give it in TfTownOptions.
typedef uint64_t TfSave;

// How a town is started.
typedef struct {
  uint32_t size;
  // The number of worker threads, where 0 means 1. It never changes the simulation's result.
  uint32_t workers;
  // The seed of every random choice. With a save it must be 0 or the save's own seed, because a
  // town's seed cannot change.
  uint64_t seed;
  // A save to continue from, or 0. Its open requests and its unread results come again as
  // events.
  TfSave save;
  // If this is not 0, the town runs by itself in real time. Otherwise it advances only in
  // tf_town_step.
  uint32_t is_background;
  // How many entries of history the town keeps, for tf_town_explain.
  uint32_t history;
} TfTownOptions;

// A person of whom only the pose has changed.
typedef struct {
  uint32_t size;
  uint32_t reserved;
  TfAgent id;
  TfPose pose;
} TfMove;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Writes an id as JSON and the program's outputs show it, such as "12v1". 24 bytes are enough.
TfStatus tf_agent_text(const TfService *service, TfAgent agent, TfBuffer *text);

// Reads an id from its text, such as "12v1".
TfStatus tf_agent_parse(const TfService *service, const char *id, TfAgent *agent);

// Sends any command as JSON, written as in a script: {"command": "lock", "link": "gate"}. The
// commands of a JSON list take effect in one tick or not at all, and the ticket is that of the
// last one. tf_agent_text gives an agent's id as JSON needs it.
TfStatus tf_town_send(const TfService *service, TfTown town, const char *json, TfTicket *ticket);

// Spawns a person, and writes its id to `agent`, which may be null. The id can be used at once.
TfStatus tf_town_spawn(const TfService *service, TfTown town, const TfSpawn *spawn, TfAgent *agent);

// Spawns a vehicle, and writes its id to `agent`, which may be null. The id can be used at once.
TfStatus tf_town_spawn_vehicle(const TfService *service,
                               TfTown town,
                               const TfVehicleSpawn *spawn,
                               TfAgent *agent);

// Orders an agent to run a task. `spec` is the task's name, or JSON such as {"name": "go_to",
// "to": "forge"}. The command's result is the task's exit.
TfStatus tf_town_order(const TfService *service,
                       TfTown town,
                       TfAgent agent,
                       const char *spec,
                       TfTicket *ticket);

// Makes one of the world's `stimulus` kinds happen, such as "gunshot".
TfStatus tf_town_stimulus(const TfService *service,
                          TfTown town,
                          const char *kind,
                          TfVec3 position,
                          TfTicket *ticket);

// Adds or moves an observer. The distance to the nearest observer decides what is loaded, and in
// how much detail it is simulated.
TfStatus tf_town_set_observer(const TfService *service, TfTown town, uint32_t observer, TfVec3 position);

// Lets the game move an agent's body from now on. The agent's motion intents then come as
// requests. If `is_taken` is 0, the body is given back to the town.
TfStatus tf_town_take_body(const TfService *service,
                           TfTown town,
                           TfAgent agent,
                           uint32_t is_taken,
                           TfTicket *ticket);

// Puts a person in a seat at once, where 0 is the driver's. If `force` is not 0, whoever is there is pulled out.
// A player who takes the wheel gives the game the vehicle's body, until the player leaves.
TfStatus tf_town_enter_vehicle(const TfService *service,
                               TfTown town,
                               TfAgent agent,
                               TfAgent vehicle,
                               uint32_t seat,
                               uint32_t force,
                               TfTicket *ticket);

// Puts a person outside the door of its vehicle at once.
TfStatus tf_town_leave_vehicle(const TfService *service, TfTown town, TfAgent agent, TfTicket *ticket);

// Tells the town where a body is that the game moves.
TfStatus tf_town_report_pose(const TfService *service, TfTown town, const TfPoseReport *report);

// Sets which kinds of question the game answers from now on. Spaces separate the kinds: "play
// action".
TfStatus tf_town_serve(const TfService *service, TfTown town, const char *kinds);

// Answers the request of an event "requested". `answer` is a TfAnswer.
TfStatus tf_town_answer(const TfService *service, TfTown town, TfRequest request, int32_t answer);

// Adds the ground, places and people of `content` to a running town, replacing any chunk of this
// name. If `content` is 0, the chunk is removed. Content with settings gives TF_STATUS_INVALID:
// send settings with the command `configure`. A town that advances by itself builds the new world
// in the background, and reports a problem that only the build finds with the event
// "command_refused". In any other town, the call waits for the build, but holds up no other call.
TfStatus tf_town_set_chunk(const TfService *service,
                           TfTown town,
                           const char *name,
                           TfContent content,
                           uint32_t await_collision,
                           TfTicket *ticket);

// Takes the next event, or gives TF_STATUS_NOTHING. Events come in the order in which they took
// effect.
TfStatus tf_town_next_event(const TfService *service, TfTown town, TfEvent *event);

// Writes every field of the event that was last taken, as JSON.
TfStatus tf_town_event_json(const TfService *service, TfTown town, TfBuffer *json);

// Creates a feed that reaches `radius` metres from an observer. A radius of 0 reaches as far as
// the mid tier.
TfStatus tf_feed_create(const TfService *service, uint32_t observer, float radius, TfFeed *feed);

// Makes a feed give poses in the TfSpace `axes`, whose origin is at this position in the town.
TfStatus tf_feed_set_space(const TfService *service, TfFeed feed, int32_t axes, TfVec3 origin);

// Advances a feed to a frame. Frames may be skipped.
TfStatus tf_feed_read(const TfService *service, TfFeed feed, TfFrame frame);

// Writes one list of the feed's last read. `change` is a TfChange, and `size` is the sizeof an
// element.
TfStatus tf_feed_list(const TfService *service, TfFeed feed, int32_t change, size_t size, TfBuffer *list);

// Takes the town's newest frame.
TfStatus tf_town_frame(const TfService *service, TfTown town, TfFrame *frame);

// Writes a frame's time, and its numbers of people and vehicles.
TfStatus tf_frame_info(const TfService *service, TfFrame frame, TfFrameInfo *info);

// Writes the person with this id, or gives TF_STATUS_NOTHING.
TfStatus tf_frame_person(const TfService *service, TfFrame frame, TfAgent agent, TfPerson *person);

// Writes the vehicle with this id, or gives TF_STATUS_NOTHING.
TfStatus tf_frame_vehicle(const TfService *service, TfFrame frame, TfAgent agent, TfVehicle *vehicle);

// Writes everything that the frame has about a person or a vehicle, as JSON.
TfStatus tf_frame_json(const TfService *service, TfFrame frame, TfAgent agent, TfBuffer *json);

// Lists everyone within `radius` metres, the nearest first. The radius may be INFINITY. `size` is
// the sizeof a TfPerson.
TfStatus tf_frame_near(const TfService *service,
                       TfFrame frame,
                       TfVec3 position,
                       float radius,
                       size_t size,
                       TfBuffer *people);

// Lists every vehicle. `size` is the sizeof a TfVehicle.
TfStatus tf_frame_vehicles(const TfService *service, TfFrame frame, size_t size, TfBuffer *vehicles);

// Finds the person, vehicle or place with this name, or gives TF_STATUS_NOTHING.
TfStatus tf_frame_find(const TfService *service, TfFrame frame, const char *name, TfAgent *agent);

// Finds who holds a scenario point, such as "bench/0", or gives TF_STATUS_NOTHING.
TfStatus tf_frame_holder(const TfService *service, TfFrame frame, const char *point, TfAgent *agent);

// Lists the corners of the shortest walk, each as a TfVec3, or gives TF_STATUS_NOTHING.
TfStatus tf_frame_path(const TfService *service, TfFrame frame, TfVec3 from, TfVec3 to, TfBuffer *corners);

// Sets `metres` to the length of the shortest walk for a body of an archetype's size, or gives
// TF_STATUS_NOTHING if it cannot get there. `archetype` may be null, for an ordinary person.
TfStatus tf_frame_walking_distance(const TfService *service,
                                   TfFrame frame,
                                   const char *archetype,
                                   TfVec3 from,
                                   TfVec3 to,
                                   float *metres);

// Sets `is_clear` to 1 if nothing that blocks sight lies between two points, and otherwise to 0.
TfStatus tf_frame_is_line_clear(const TfService *service,
                                TfFrame frame,
                                TfVec3 from,
                                TfVec3 to,
                                uint32_t *is_clear);

// Evaluates a condition as content would, and sets `holds` to 1 or 0. `about` is the person that
// the condition is about, or 0 for nobody.
TfStatus tf_frame_holds(const TfService *service,
                        TfFrame frame,
                        const char *condition,
                        TfAgent about,
                        uint32_t *holds);

// Writes a fact's value as JSON, or gives TF_STATUS_NOTHING. `about` is the person that the fact
// is about, or 0 for the world.
TfStatus tf_frame_fact(const TfService *service,
                       TfFrame frame,
                       const char *name,
                       TfAgent about,
                       TfBuffer *json);

// Writes the state of a door, a ladder or a jump as JSON, with `is_locked`, `is_open` and `users`.
// An unknown name gives TF_STATUS_NOTHING.
TfStatus tf_frame_link(const TfService *service, TfFrame frame, const char *name, TfBuffer *json);

// Writes the open alerts, as a JSON list.
TfStatus tf_frame_alerts(const TfService *service, TfFrame frame, TfBuffer *json);

// Writes the troubles so far as JSON: `counts` for each kind, the `worst` groups, and the `recent`
// troubles, the newest first. Each list has at most `most` entries.
TfStatus tf_frame_troubles(const TfService *service, TfFrame frame, size_t most, TfBuffer *json);

// Writes the traffic lights within `radius` metres, as a JSON list. Each has its `position` on the
// stop line, the `heading` of its traffic, and its `aspect`. The call looks through every lane, so
// make it only a few times a second.
TfStatus tf_frame_lights(const TfService *service,
                         TfFrame frame,
                         TfWorld world,
                         TfVec3 position,
                         float radius,
                         TfBuffer *json);

// Passes each line that has been logged since the last call to `logger`, on this thread. Only the
// newest 1,024 lines are kept.
TfStatus tf_drain_logs(const TfService *service, TfLogger logger, void *user);

// Creates a seam.
TfStatus tf_seam_create(const TfService *service, TfSeam *seam);

// Takes in a vehicle's controls from a frame. Call this for each new frame, even if the vehicle is gone.
TfStatus tf_seam_submit(const TfService *service, TfSeam seam, TfFrame frame, TfAgent vehicle);

// Writes what has changed since the last call, or gives TF_STATUS_NOTHING. Call this in each step of the physics.
TfStatus tf_seam_integrate(const TfService *service,
                           TfSeam seam,
                           TfDrive *drive);

// Finds the lane or connector that is nearest to a position, or gives TF_STATUS_NOTHING. `heading`
// may be null. Otherwise only lanes that run within a right angle of it count.
TfStatus tf_frame_nearest_lane(const TfService *service,
                               TfFrame frame,
                               TfVec3 position,
                               const float *heading,
                               TfLanePoint *point);

// Writes a lane's figures and the lanes beside it, and lists its centre line, each point as a
// TfVec3. `points` may be null. A lane that has changed or gone gives TF_STATUS_NOTHING.
TfStatus tf_frame_lane(const TfService *service,
                       TfFrame frame,
                       TfLane lane,
                       TfLaneInfo *info,
                       TfBuffer *points);

// Lists the lanes that start where a lane ends, and those that end where it starts, each as a
// TfLane. Either buffer may be null. A lane that has changed or gone gives TF_STATUS_NOTHING.
TfStatus tf_frame_lane_connections(const TfService *service,
                                   TfFrame frame,
                                   TfLane lane,
                                   TfBuffer *successors,
                                   TfBuffer *predecessors);

// Finds the route that a car would take now between two positions, or gives TF_STATUS_NOTHING. It
// lists the route's line, each point as a TfVec3, and its lanes, each as a TfLane. Either buffer
// may be null. If one is too small, both still get their `length`.
TfStatus tf_frame_road_route(const TfService *service,
                             TfFrame frame,
                             TfVec3 from,
                             TfVec3 to,
                             TfRouteInfo *info,
                             TfBuffer *points,
                             TfBuffer *lanes);

// Gives the save once it is taken, and TF_STATUS_NOTHING until then.
TfStatus tf_saving_poll(const TfService *service, TfSaving saving, TfSave *save);

// Writes a save as bytes, for the game to store.
TfStatus tf_save_to_bytes(const TfService *service, TfSave save, TfBuffer *bytes);

// Reads a save from bytes. A damaged save gives TF_STATUS_LOAD.
TfStatus tf_save_from_bytes(const TfService *service, const void *bytes, size_t length, TfSave *save);

// Writes a save to a file, which is replaced atomically.
TfStatus tf_save_write(const TfService *service, TfSave save, const char *path);

// Reads a save from a file.
TfStatus tf_save_read(const TfService *service, const char *path, TfSave *save);

// Stores the game's own bytes in a save, replacing any that it had. The game's state and the
// town's then cannot get separated.
TfStatus tf_save_set_note(const TfService *service, TfSave save, const void *bytes, size_t length);

// Writes the bytes that the game has stored in a save.
TfStatus tf_save_note(const TfService *service, TfSave save, TfBuffer *bytes);

// Returns the library's version, such as "0.1.0". The text stays valid for as long as the library
// is loaded.
const char *tf_version(void);

// Creates a service. Destroy it with tf_service_destroy.
TfService *tf_service_create(void);

// Destroys a service: it releases every handle, and joins every thread. Null does nothing. No
// other call on the service may be under way.
void tf_service_destroy(TfService *service);

// Writes the message of this thread's last call that failed. TF_STATUS_NOTHING does not count as a
// failure. This call never changes the message.
TfStatus tf_message(const TfService *service, TfBuffer *text);

// Releases a handle of any type. Objects that were made from it stay valid. Releasing a town joins
// its threads.
TfStatus tf_release(const TfService *service, uint64_t handle);

// Converts a position, a velocity and a yaw from the TfSpace `axes` to the town's axes, in place.
// `velocity` and `yaw` may be null.
TfStatus tf_space_to_town(const TfService *service,
                          int32_t axes,
                          TfVec3 origin,
                          TfVec3 *position,
                          TfVec3 *velocity,
                          float *yaw);

// Starts a town in a world, afresh or from a save.
TfStatus tf_town_start(const TfService *service, TfWorld world, const TfTownOptions *options, TfTown *town);

// Runs a number of ticks, and returns when they are done.
TfStatus tf_town_step(const TfService *service, TfTown town, uint64_t ticks);

// Makes the town run by itself, at `speed` simulated seconds per real second. A speed of 0 pauses
// it.
TfStatus tf_town_set_speed(const TfService *service, TfTown town, double speed);

// Writes a hash of the town's whole state. The call waits for any tick that is under way.
TfStatus tf_town_state_hash(const TfService *service, TfTown town, uint64_t *hash);

// Writes what the town lost when it was loaded into changed content, as a JSON list.
TfStatus tf_town_losses(const TfService *service, TfTown town, TfBuffer *json);

// Writes what an agent is doing and why, for people to read.
TfStatus tf_town_explain(const TfService *service, TfTown town, TfAgent agent, TfBuffer *text);

// Takes a save, and waits for it.
TfStatus tf_town_save(const TfService *service, TfTown town, TfSave *save);

// Starts a save, and does not wait for it. tf_saving_poll gives the save.
TfStatus tf_town_start_save(const TfService *service, TfTown town, TfSaving *saving);

// Creates empty content, with the default settings.
TfStatus tf_content_create(const TfService *service, TfContent *content);

// Creates the content of Millbrook, the bundled town.
TfStatus tf_content_bundled(const TfService *service, TfContent *content);

// Reads the content of a world folder or of a compiled world. Content that is added to a compiled
// world makes it as slow to build as a folder.
TfStatus tf_content_open(const TfService *service, const char *folder, TfContent *content);

// Adds everything that a `world.toml` with this text would hold. After an error, the content is
// unchanged.
TfStatus tf_content_add_toml(const TfService *service, TfContent content, const char *toml);

// Adds a line that people walk along.
TfStatus tf_content_add_way(const TfService *service,
                            TfContent content,
                            const TfVec3 *line,
                            size_t count,
                            float width);

// Adds walkable triangles, such as an engine's navigation mesh, with three indices for each.
// `inset` is how far, in metres, the mesh's edges already are from the walls.
TfStatus tf_content_add_mesh(const TfService *service,
                             TfContent content,
                             const TfVec3 *vertices,
                             size_t vertex_count,
                             const uint32_t *indices,
                             size_t index_count,
                             float inset);

// Adds an obstacle that blocks walking, and blocks sight up to `height` metres.
TfStatus tf_content_add_obstacle(const TfService *service,
                                 TfContent content,
                                 const TfVec3 *outline,
                                 size_t count,
                                 float height);

// Adds a place of one of the `scenario` kinds, such as "bench".
TfStatus tf_content_add_place(const TfService *service,
                              TfContent content,
                              const char *name,
                              const char *kind,
                              TfVec3 position,
                              float heading,
                              uint16_t seats);

// Checks content, and builds a world with its routes. The message for TF_STATUS_CONTENT lists
// every problem.
TfStatus tf_world_build(const TfService *service, TfContent content, TfWorld *world);

// Opens a world folder or a compiled world, ready to run. A compiled world that is damaged or comes
// from another version gives TF_STATUS_LOAD.
TfStatus tf_world_open(const TfService *service, const char *path, TfWorld *world);

// Writes a world to one file, which `tf_world_open` loads quickly. The file is a cache that only
// this version reads. It may replace an earlier compiled world, and nothing else.
TfStatus tf_world_compile(const TfService *service, TfWorld world, const char *path);

// Writes the centre of the place or link with this name, or gives TF_STATUS_NOTHING.
TfStatus tf_world_place(const TfService *service, TfWorld world, const char *name, TfVec3 *position);

// Writes the world's faults: things that are valid but are likely mistakes, such as a bench that
// nobody can reach. The text is empty if there are none.
TfStatus tf_world_faults(const TfService *service, TfWorld world, TfBuffer *text);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TOWNSFOLK_H */
