using System;
using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>The town at the end of one tick. What it lacks is null.</summary>
    public sealed unsafe class Frame : Handle
    {
        internal Frame(Service service, ulong id) : base(service, id) { }

        public FrameInfo Info
        {
            get
            {
                var info = new FrameInfo { Size = (uint)sizeof(FrameInfo) };
                return Service.Checked(tf_frame_info(Tf, Id, ref info), info);
            }
        }

        public Person? Person(ulong agent)
        {
            var person = new Person { Size = (uint)sizeof(Person) };
            return Service.IsThere(tf_frame_person(Tf, Id, agent, &person)) ? person : (Person?)null;
        }

        public Vehicle? Vehicle(ulong agent)
        {
            var vehicle = new Vehicle { Size = (uint)sizeof(Vehicle) };
            return Service.IsThere(tf_frame_vehicle(Tf, Id, agent, &vehicle)) ? vehicle : (Vehicle?)null;
        }

        public string Json(ulong agent) => Service.Text((ref NativeBuffer to) => tf_frame_json(Tf, Id, agent, ref to));

        public Person[] Near(Vec3 position, float radius) =>
            Service.List<Person>((ref NativeBuffer to) => tf_frame_near(Tf, Id, position, radius, (UIntPtr)sizeof(Person), ref to));

        public Vehicle[] Vehicles() => Service.List<Vehicle>((ref NativeBuffer to) => tf_frame_vehicles(Tf, Id, (UIntPtr)sizeof(Vehicle), ref to));

        public ulong? Find(string name) => Service.IsThere(tf_frame_find(Tf, Id, name, out ulong agent)) ? agent : (ulong?)null;

        public ulong? Holder(string point) => Service.IsThere(tf_frame_holder(Tf, Id, point, out ulong agent)) ? agent : (ulong?)null;

        public Vec3[] Path(Vec3 start, Vec3 end) => Service.List<Vec3>((ref NativeBuffer to) => tf_frame_path(Tf, Id, start, end, ref to));

        public string FactJson(string name, ulong about = 0) => Service.Text((ref NativeBuffer to) => tf_frame_fact(Tf, Id, name, about, ref to));
        public string LinkJson(string name) => Service.Text((ref NativeBuffer to) => tf_frame_link(Tf, Id, name, ref to));
        public string AlertsJson => Service.Text((ref NativeBuffer to) => tf_frame_alerts(Tf, Id, ref to));
        public string LightsJson(World world, Vec3 position, float radius) => Service.Text((ref NativeBuffer to) => tf_frame_lights(Tf, Id, world.Id, position, radius, ref to));
        public bool Holds(string condition, ulong about = 0) => Service.Checked(tf_frame_holds(Tf, Id, condition, about, out uint holds), holds != 0);
    }

    /// <summary>What has changed round an observer. Each list is good until the next read, which fills the same arrays.</summary>
    public sealed unsafe class Feed : Handle
    {
        Person[] appeared = { }, changed = { };
        Move[] moved = { };
        ulong[] vanished = { };
        Vehicle[] vehicles = { };

        public Feed(Service service, uint observer = 0, float radius = 0) : base(service, Create(service, observer, radius)) { }

        static ulong Create(Service service, uint observer, float radius) =>
            service.Checked(tf_feed_create(service.Tf, observer, radius, out ulong id), id);

        public ArraySegment<Person> Appeared { get; private set; }
        public ArraySegment<Person> Changed { get; private set; }
        public ArraySegment<Move> Moved { get; private set; }
        public ArraySegment<ulong> Vanished { get; private set; }
        public ArraySegment<Vehicle> Vehicles { get; private set; }

        public void SetSpace(Axes space, Vec3 origin = default(Vec3)) => Service.Check(tf_feed_set_space(Tf, Id, space, origin));

        public void Read(Frame frame)
        {
            Service.Check(tf_feed_read(Tf, Id, frame.Id));
            Appeared = List(0, sizeof(Person), ref appeared);
            Changed = List(1, sizeof(Person), ref changed);
            Moved = List(2, sizeof(Move), ref moved);
            Vanished = List(3, sizeof(ulong), ref vanished);
            Vehicles = List(4, sizeof(Vehicle), ref vehicles);
        }

        ArraySegment<T> List<T>(int change, int size, ref T[] array) where T : struct
        {
            int count = Service.Fill(ref array, (ref NativeBuffer to) => tf_feed_list(Tf, Id, change, (UIntPtr)size, ref to));
            return new ArraySegment<T>(array, 0, count);
        }
    }
}
