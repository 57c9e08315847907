// Reading a town: frames, and the feeds that list what has changed between them.

using System;
using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>The town at the end of one tick. A query for something that does not exist returns null.</summary>
    public sealed unsafe partial class Frame : Handle
    {
        internal Frame(Service service, ulong id) : base(service, id) { }

        /// <summary>The frame's time, and its numbers of people and vehicles.</summary>
        public FrameInfo Info
        {
            get
            {
                var info = new FrameInfo { Size = (uint)sizeof(FrameInfo) };
                Service.Check(tf_frame_info(Tf, Id, &info));
                return info;
            }
        }

        public Person? Person(ulong agent)
        {
            var person = new Person { Size = (uint)sizeof(Person) };
            return Service.IsFound(tf_frame_person(Tf, Id, agent, &person)) ? person : (Person?)null;
        }

        public Vehicle? Vehicle(ulong agent)
        {
            var vehicle = new Vehicle { Size = (uint)sizeof(Vehicle) };
            return Service.IsFound(tf_frame_vehicle(Tf, Id, agent, &vehicle)) ? vehicle : (Vehicle?)null;
        }

        /// <summary>Everything that the frame has about a person or a vehicle, as JSON.</summary>
        public string Json(ulong agent) => Service.Text(to => tf_frame_json(Tf, Id, agent, to));

        /// <summary>Everyone within a radius in metres, the nearest first.</summary>
        public Person[] Near(Vec3 position, float radius) =>
            Service.List<Person>(to => tf_frame_near(Tf, Id, position, radius, (UIntPtr)sizeof(Person), to));

        public Vehicle[] Vehicles() => Service.List<Vehicle>(to => tf_frame_vehicles(Tf, Id, (UIntPtr)sizeof(Vehicle), to));

        /// <summary>The id of the person, vehicle or place that has this name.</summary>
        public ulong? Find(string name)
        {
            ulong agent;
            using (var text = new NativeText(name)) return Service.IsFound(tf_frame_find(Tf, Id, text, &agent)) ? agent : (ulong?)null;
        }

        /// <summary>The id of the person who holds a scenario point, such as "bench/0".</summary>
        public ulong? Holder(string point)
        {
            ulong agent;
            using (var text = new NativeText(point)) return Service.IsFound(tf_frame_holder(Tf, Id, text, &agent)) ? agent : (ulong?)null;
        }

        /// <summary>The corners of the shortest walk between two positions.</summary>
        public Vec3[] Path(Vec3 start, Vec3 end) => Service.List<Vec3>(to => tf_frame_path(Tf, Id, start, end, to));

        /// <summary>The metres of the shortest walk for a body of an archetype's size, or null if it cannot get there.</summary>
        public float? WalkingDistance(Vec3 start, Vec3 end, string archetype = null)
        {
            float metres;
            using (var text = new NativeText(archetype)) return Service.IsFound(tf_frame_walking_distance(Tf, Id, text, start, end, &metres)) ? metres : (float?)null;
        }

        /// <summary>Whether nothing that blocks sight lies between two points.</summary>
        public bool IsLineClear(Vec3 start, Vec3 end)
        {
            uint isClear;
            Service.Check(tf_frame_is_line_clear(Tf, Id, start, end, &isClear));
            return isClear != 0;
        }

        /// <summary>A fact's value as JSON. The fact is about a person, or about the world if none is given.</summary>
        public string FactJson(string name, ulong about = 0)
        {
            using (var text = new NativeText(name)) return Service.Text(to => tf_frame_fact(Tf, Id, text, about, to));
        }

        /// <summary>The state of a door, a ladder or a jump, as JSON.</summary>
        public string LinkJson(string name)
        {
            using (var text = new NativeText(name)) return Service.Text(to => tf_frame_link(Tf, Id, text, to));
        }

        /// <summary>The open alerts, as a JSON list.</summary>
        public string AlertsJson => Service.Text(to => tf_frame_alerts(Tf, Id, to));

        /// <summary>The troubles so far, as JSON: the counts, and at most this many of the worst groups and of the latest troubles.</summary>
        public string TroublesJson(uint most = 20) => Service.Text(to => tf_frame_troubles(Tf, Id, (UIntPtr)most, to));

        /// <summary>The traffic lights within a radius in metres, as a JSON list.</summary>
        public string LightsJson(World world, Vec3 position, float radius) =>
            Service.Text(to => tf_frame_lights(Tf, Id, world.Id, position, radius, to));

        /// <summary>Evaluates a condition as content would, about a person if one is given.</summary>
        public bool Holds(string condition, ulong about = 0)
        {
            uint holds;
            using (var text = new NativeText(condition)) Service.Check(tf_frame_holds(Tf, Id, text, about, &holds));
            return holds != 0;
        }
    }

    /// <summary>
    /// Lists what has changed round an observer since the last read.
    /// Each list is valid only until the next read, which reuses the same arrays.
    /// </summary>
    public sealed unsafe class Feed : Handle
    {
        Person[] appeared = { }, changed = { };
        Move[] moved = { };
        ulong[] vanished = { };
        Vehicle[] vehicles = { };

        /// <summary>The radius is in metres. A radius of 0 reaches as far as the mid tier.</summary>
        public Feed(Service service, uint observer = 0, float radius = 0) : base(service, Create(service, observer, radius)) { }

        static ulong Create(Service service, uint observer, float radius)
        {
            ulong id;
            service.Check(tf_feed_create(service.Tf, observer, radius, &id));
            return id;
        }

        /// <summary>The people who have come into range. At the first read, that is everyone in range.</summary>
        public ArraySegment<Person> Appeared { get; private set; }
        /// <summary>The people of whom more than the pose has changed.</summary>
        public ArraySegment<Person> Changed { get; private set; }
        /// <summary>The people of whom only the pose has changed.</summary>
        public ArraySegment<Move> Moved { get; private set; }
        /// <summary>The ids of the people who have left the range or the town.</summary>
        public ArraySegment<ulong> Vanished { get; private set; }
        /// <summary>Every vehicle that is in range.</summary>
        public ArraySegment<Vehicle> Vehicles { get; private set; }

        /// <summary>Makes the feed give poses in an engine's axes, whose origin is at this position in the town.</summary>
        public void SetSpace(Axes space, Vec3 origin = default(Vec3)) => Service.Check(tf_feed_set_space(Tf, Id, (int)space, origin));

        /// <summary>Advances the feed to a frame, and fills its lists. Frames may be skipped.</summary>
        public void Read(Frame frame)
        {
            Service.Check(tf_feed_read(Tf, Id, frame.Id));
            Appeared = List(NativeChange.Appeared, sizeof(Person), ref appeared);
            Changed = List(NativeChange.Changed, sizeof(Person), ref changed);
            Moved = List(NativeChange.Moved, sizeof(Move), ref moved);
            Vanished = List(NativeChange.Vanished, sizeof(ulong), ref vanished);
            Vehicles = List(NativeChange.Vehicles, sizeof(Vehicle), ref vehicles);
        }

        ArraySegment<T> List<T>(NativeChange change, int size, ref T[] array) where T : struct
        {
            int count = Service.Fill(ref array, to => tf_feed_list(Tf, Id, (int)change, (UIntPtr)size, to));
            return new ArraySegment<T>(array, 0, count);
        }
    }
}
