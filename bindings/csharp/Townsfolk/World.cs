using System;
using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>What a world or a chunk is to be made of.</summary>
    public sealed class Content : Handle
    {
        Content(Service service, Status status, ulong id) : base(service, service.Checked(status, id)) { }

        public static Content Empty(Service service) => new Content(service, tf_content_create(service.Tf, out ulong id), id);

        public static Content Bundled(Service service) => new Content(service, tf_content_bundled(service.Tf, out ulong id), id);

        public static Content Open(Service service, string folder) => new Content(service, tf_content_open(service.Tf, folder, out ulong id), id);

        public Content AddToml(string toml) => Service.Checked(tf_content_add_toml(Tf, Id, toml), this);

        public Content AddWay(Vec3[] line, float width) => Service.Checked(tf_content_add_way(Tf, Id, line, (UIntPtr)line.Length, width), this);

        public Content AddMesh(Vec3[] vertices, int[] indices, float inset = 0) =>
            Service.Checked(tf_content_add_mesh(Tf, Id, vertices, (UIntPtr)vertices.Length, indices, (UIntPtr)indices.Length, inset), this);

        public Content AddObstacle(Vec3[] outline, float height) =>
            Service.Checked(tf_content_add_obstacle(Tf, Id, outline, (UIntPtr)outline.Length, height), this);

        public Content AddPlace(string name, string kind, Vec3 position, float heading = 0, ushort seats = 1) =>
            Service.Checked(tf_content_add_place(Tf, Id, name, kind, position, heading, seats), this);

        public World Build() => new World(Service, Service.Checked(tf_world_build(Tf, Id, out ulong id), id));
    }

    /// <summary>Content that is checked and ready to run.</summary>
    public sealed unsafe class World : Handle
    {
        internal World(Service service, ulong id) : base(service, id) { }

        public string Faults => Service.Text((ref NativeBuffer to) => tf_world_faults(Tf, Id, ref to));

        public Vec3? Place(string name) => Service.IsThere(tf_world_place(Tf, Id, name, out Vec3 position)) ? position : (Vec3?)null;

        public Town Start(ulong seed = 0, uint workers = 1, bool isBackground = false, Save save = null, uint history = 0)
        {
            var options = new TownOptions
            {
                Size = (uint)sizeof(TownOptions), Seed = seed, Workers = workers, IsBackground = isBackground ? 1u : 0, Save = save?.Id ?? 0, History = history,
            };
            return new Town(Service, Service.Checked(tf_town_start(Tf, Id, ref options, out ulong id), id));
        }
    }

    public sealed class Save : Handle
    {
        internal Save(Service service, Status status, ulong id) : base(service, service.Checked(status, id)) { }

        public static Save FromBytes(Service service, byte[] bytes) =>
            new Save(service, tf_save_from_bytes(service.Tf, bytes, (UIntPtr)bytes.Length, out ulong id), id);

        public static Save Read(Service service, string path) => new Save(service, tf_save_read(service.Tf, path, out ulong id), id);

        public byte[] ToBytes() => Service.List<byte>((ref NativeBuffer to) => tf_save_to_bytes(Tf, Id, ref to));

        /// <summary>The game's own bytes, which are saved with it.</summary>
        public byte[] Note
        {
            get => Service.List<byte>((ref NativeBuffer to) => tf_save_note(Tf, Id, ref to));
            set => Service.Check(tf_save_set_note(Tf, Id, value, (UIntPtr)value.Length));
        }

        public void Write(string path) => Service.Check(tf_save_write(Tf, Id, path));
    }

    /// <summary>A save that is under way.</summary>
    public sealed class Saving : Handle
    {
        internal Saving(Service service, ulong id) : base(service, id) { }

        /// <summary>Null until it is taken.</summary>
        public Save Poll()
        {
            Status status = tf_saving_poll(Tf, Id, out ulong id);
            return status == Status.Nothing ? null : new Save(Service, status, id);
        }
    }
}
