using System.Runtime.InteropServices;
using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>A running town. A command returns its ticket, and a spawn the agent's id.</summary>
    public sealed unsafe class Town : Handle
    {
        internal Town(Service service, ulong id) : base(service, id) { }

        public void Step(ulong ticks) => Service.Check(tf_town_step(Tf, Id, ticks));

        /// <summary>Has it run by itself; or at 0, no longer.</summary>
        public void SetSpeed(double speed) => Service.Check(tf_town_set_speed(Tf, Id, speed));

        public ulong StateHash() => Service.Checked(tf_town_state_hash(Tf, Id, out ulong hash), hash);

        public string LossesJson => Service.Text((ref NativeBuffer to) => tf_town_losses(Tf, Id, ref to));

        public string Explain(ulong agent) => Service.Text((ref NativeBuffer to) => tf_town_explain(Tf, Id, agent, ref to));

        /// <summary>Any command as JSON, or a list of them for one tick.</summary>
        public ulong Send(string json) => Service.Checked(tf_town_send(Tf, Id, json, out ulong ticket), ticket);

        public ulong Spawn(Vec3 position, float heading = 0, string name = null, string archetype = null, string behaviour = null, ulong gameTag = 0, bool isPlayer = false)
        {
            var spawn = new Spawn
            {
                Size = (uint)Marshal.SizeOf<Spawn>(), Position = position, Heading = heading, Name = name, Archetype = archetype,
                Behaviour = behaviour, GameTag = gameTag, IsPlayer = isPlayer ? 1u : 0,
            };
            return Service.Checked(tf_town_spawn(Tf, Id, ref spawn, out ulong agent), agent);
        }

        public ulong SpawnVehicle(string model, Vec3 position, float heading = 0, string name = null, ulong gameTag = 0, bool isHosted = false)
        {
            var spawn = new VehicleSpawn
            {
                Size = (uint)Marshal.SizeOf<VehicleSpawn>(), Model = model, Position = position, Heading = heading, Name = name,
                GameTag = gameTag, IsHosted = isHosted ? 1u : 0,
            };
            return Service.Checked(tf_town_spawn_vehicle(Tf, Id, ref spawn, out ulong agent), agent);
        }

        /// <summary>The task is a name, or a JSON object with its name and its parameters.</summary>
        public ulong Order(ulong agent, string task) => Service.Checked(tf_town_order(Tf, Id, agent, task, out ulong ticket), ticket);

        public ulong Stimulus(string kind, Vec3 position) => Service.Checked(tf_town_stimulus(Tf, Id, kind, position, out ulong ticket), ticket);

        public void SetObserver(Vec3 position, uint observer = 0) => Service.Check(tf_town_set_observer(Tf, Id, observer, position));

        public ulong TakeBody(ulong agent, bool isTaken = true) => Service.Checked(tf_town_take_body(Tf, Id, agent, isTaken ? 1u : 0, out ulong ticket), ticket);

        public void ReportPose(ulong agent, Vec3 position, Vec3? velocity = null, float? heading = null, uint? revision = null)
        {
            var report = new PoseReport
            {
                Size = (uint)sizeof(PoseReport), Agent = agent, Position = position, Velocity = velocity ?? default(Vec3), Heading = heading ?? 0,
                Revision = revision ?? 0, Given = (velocity.HasValue ? 1u : 0) | (heading.HasValue ? 2u : 0) | (revision.HasValue ? 4u : 0),
            };
            Service.Check(tf_town_report_pose(Tf, Id, ref report));
        }

        public void Serve(params string[] kinds) => Service.Check(tf_town_serve(Tf, Id, string.Join(" ", kinds)));

        public void Answer(Request request, Answer answer) => Service.Check(tf_town_answer(Tf, Id, request, answer));

        /// <summary>With no content, it takes the chunk out.</summary>
        public ulong SetChunk(string name, Content content, bool awaitCollision = false) =>
            Service.Checked(tf_town_set_chunk(Tf, Id, name, content?.Id ?? 0, awaitCollision ? 1u : 0, out ulong ticket), ticket);

        public bool NextEvent(out TownEvent next)
        {
            var own = new TownEvent { Size = (uint)sizeof(TownEvent) };
            bool isThere = Service.IsThere(tf_town_next_event(Tf, Id, &own));
            next = own;
            return isThere;
        }

        /// <summary>All of the event that was last taken.</summary>
        public string EventJson => Service.Text((ref NativeBuffer to) => tf_town_event_json(Tf, Id, ref to));

        /// <summary>The newest frame. Dispose of it.</summary>
        public Frame Frame() => new Frame(Service, Service.Checked(tf_town_frame(Tf, Id, out ulong id), id));

        public Save Save() => new Save(Service, tf_town_save(Tf, Id, out ulong id), id);

        public Saving StartSave() => new Saving(Service, Service.Checked(tf_town_start_save(Tf, Id, out ulong id), id));
    }
}
