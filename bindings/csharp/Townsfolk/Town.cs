// A running town: its commands, events and saves.

using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>A running town. A command returns its ticket, and a spawn returns the new agent's id.</summary>
    public sealed unsafe class Town : Handle
    {
        internal Town(Service service, ulong id) : base(service, id) { }

        /// <summary>Runs a number of ticks, and returns when they are done.</summary>
        public void Step(ulong ticks) => Service.Check(tf_town_step(Tf, Id, ticks));

        /// <summary>Makes the town run by itself, at this many simulated seconds per real second. A speed of 0 pauses it.</summary>
        public void SetSpeed(double speed) => Service.Check(tf_town_set_speed(Tf, Id, speed));

        /// <summary>A hash of the town's whole state.</summary>
        public ulong StateHash()
        {
            ulong hash;
            Service.Check(tf_town_state_hash(Tf, Id, &hash));
            return hash;
        }

        /// <summary>What the town lost when it was loaded into changed content, as a JSON list.</summary>
        public string LossesJson => Service.Text(to => tf_town_losses(Tf, Id, to));

        /// <summary>Describes what an agent is doing and why, for people to read.</summary>
        public string Explain(ulong agent) => Service.Text(to => tf_town_explain(Tf, Id, agent, to));

        /// <summary>Sends any command as JSON, or a JSON list of commands that take effect in one tick.</summary>
        public ulong Send(string json)
        {
            ulong ticket;
            using (var text = new NativeText(json)) Service.Check(tf_town_send(Tf, Id, text, &ticket));
            return ticket;
        }

        /// <summary>Spawns a person. The id can be used at once.</summary>
        public ulong Spawn(Vec3 position, float heading = 0, string name = null, string archetype = null, string behaviour = null, ulong gameTag = 0, bool isPlayer = false)
        {
            using (NativeText nameText = new NativeText(name), archetypeText = new NativeText(archetype), behaviourText = new NativeText(behaviour))
            {
                var spawn = new Spawn
                {
                    Size = (uint)sizeof(Spawn), Position = position, Heading = heading, Name = nameText, Archetype = archetypeText,
                    Behaviour = behaviourText, GameTag = gameTag, IsPlayer = isPlayer ? 1u : 0,
                };
                ulong agent;
                Service.Check(tf_town_spawn(Tf, Id, &spawn, &agent));
                return agent;
            }
        }

        /// <summary>Spawns a vehicle of one of the world's models, such as "car". The id can be used at once.</summary>
        public ulong SpawnVehicle(string model, Vec3 position, float heading = 0, string name = null, ulong gameTag = 0, bool isHosted = false,
            bool isParked = false, bool hasStandIn = false, bool isUnlocked = false)
        {
            using (NativeText modelText = new NativeText(model), nameText = new NativeText(name))
            {
                var spawn = new VehicleSpawn
                {
                    Size = (uint)sizeof(VehicleSpawn), Model = modelText, Position = position, Heading = heading, Name = nameText,
                    GameTag = gameTag, IsHosted = isHosted ? 1u : 0,
                    Options = (isParked ? TF_VEHICLE_PARKED : 0) | (hasStandIn ? TF_VEHICLE_STAND_IN : 0) | (isUnlocked ? TF_VEHICLE_UNLOCKED : 0),
                };
                ulong agent;
                Service.Check(tf_town_spawn_vehicle(Tf, Id, &spawn, &agent));
                return agent;
            }
        }

        /// <summary>Puts a person in a seat at once. A player who takes the wheel gives the game the vehicle's body.</summary>
        public ulong EnterVehicle(ulong agent, ulong vehicle, uint seat = 0, bool force = false)
        {
            ulong ticket;
            Service.Check(tf_town_enter_vehicle(Tf, Id, agent, vehicle, seat, force ? 1u : 0, &ticket));
            return ticket;
        }

        /// <summary>Puts a person outside the door of its vehicle at once.</summary>
        public ulong LeaveVehicle(ulong agent)
        {
            ulong ticket;
            Service.Check(tf_town_leave_vehicle(Tf, Id, agent, &ticket));
            return ticket;
        }

        /// <summary>Orders an agent to run a task. The task is a name, or a JSON object with its name and its parameters.</summary>
        public ulong Order(ulong agent, string task)
        {
            ulong ticket;
            using (var text = new NativeText(task)) Service.Check(tf_town_order(Tf, Id, agent, text, &ticket));
            return ticket;
        }

        /// <summary>Makes one of the world's kinds of stimulus happen, such as "gunshot".</summary>
        public ulong Stimulus(string kind, Vec3 position)
        {
            ulong ticket;
            using (var text = new NativeText(kind)) Service.Check(tf_town_stimulus(Tf, Id, text, position, &ticket));
            return ticket;
        }

        /// <summary>Adds or moves an observer. The town is loaded and detailed round its observers.</summary>
        public void SetObserver(Vec3 position, uint observer = 0) => Service.Check(tf_town_set_observer(Tf, Id, observer, position));

        /// <summary>Lets the game move an agent's body, or gives the body back to the town.</summary>
        public ulong TakeBody(ulong agent, bool isTaken = true)
        {
            ulong ticket;
            Service.Check(tf_town_take_body(Tf, Id, agent, isTaken ? 1u : 0, &ticket));
            return ticket;
        }

        /// <summary>Tells the town where a body is that the game moves.</summary>
        public void ReportPose(ulong agent, Vec3 position, Vec3? velocity = null, float? heading = null, uint? revision = null)
        {
            var report = new PoseReport
            {
                Size = (uint)sizeof(PoseReport), Agent = agent, Position = position, Velocity = velocity ?? default(Vec3), Heading = heading ?? 0,
                Revision = revision ?? 0,
                Given = (velocity.HasValue ? TF_GIVEN_VELOCITY : 0) | (heading.HasValue ? TF_GIVEN_HEADING : 0) | (revision.HasValue ? TF_GIVEN_REVISION : 0),
            };
            Service.Check(tf_town_report_pose(Tf, Id, &report));
        }

        /// <summary>Sets which kinds of question the game answers from now on, such as "play" and "action".</summary>
        public void Serve(params string[] kinds)
        {
            using (var text = new NativeText(string.Join(" ", kinds))) Service.Check(tf_town_serve(Tf, Id, text));
        }

        /// <summary>Answers the request of an event "requested".</summary>
        public void Answer(Request request, Answer answer) => Service.Check(tf_town_answer(Tf, Id, request, (int)answer));

        /// <summary>Adds content to the town as a chunk, replacing any chunk of this name. Null content removes the chunk.</summary>
        public ulong SetChunk(string name, Content content, bool awaitCollision = false)
        {
            ulong ticket;
            using (var text = new NativeText(name)) Service.Check(tf_town_set_chunk(Tf, Id, text, content?.Id ?? 0, awaitCollision ? 1u : 0, &ticket));
            return ticket;
        }

        /// <summary>Takes the next event. Returns false if there is none.</summary>
        public bool NextEvent(out TownEvent next)
        {
            var taken = new TownEvent { Size = (uint)sizeof(TownEvent) };
            bool isFound = Service.IsFound(tf_town_next_event(Tf, Id, &taken));
            next = taken;
            return isFound;
        }

        /// <summary>Every field of the event that was last taken, as JSON.</summary>
        public string EventJson => Service.Text(to => tf_town_event_json(Tf, Id, to));

        /// <summary>The newest frame. Dispose of it after use.</summary>
        public Frame Frame()
        {
            ulong id;
            Service.Check(tf_town_frame(Tf, Id, &id));
            return new Frame(Service, id);
        }

        /// <summary>Takes a save, and waits for it.</summary>
        public Save Save()
        {
            ulong id;
            Service.Check(tf_town_save(Tf, Id, &id));
            return new Save(Service, id);
        }

        /// <summary>Starts a save, and does not wait for it.</summary>
        public Saving StartSave()
        {
            ulong id;
            Service.Check(tf_town_start_save(Tf, Id, &id));
            return new Saving(Service, id);
        }
    }
}
