// Content, the worlds that are built from it, and saves.

using System;
using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>The description of a world or a chunk. Nothing is checked until it is built.</summary>
    public sealed unsafe class Content : Handle
    {
        Content(Service service, ulong id) : base(service, id) { }

        /// <summary>Content with the default settings and nothing else.</summary>
        public static Content Empty(Service service)
        {
            ulong id;
            service.Check(tf_content_create(service.Tf, &id));
            return new Content(service, id);
        }

        /// <summary>The content of Millbrook, the bundled town.</summary>
        public static Content Bundled(Service service)
        {
            ulong id;
            service.Check(tf_content_bundled(service.Tf, &id));
            return new Content(service, id);
        }

        /// <summary>Reads the content of a world folder or of a compiled world.</summary>
        public static Content Open(Service service, string folder)
        {
            ulong id;
            using (var text = new NativeText(folder)) service.Check(tf_content_open(service.Tf, text, &id));
            return new Content(service, id);
        }

        /// <summary>Adds everything that a world.toml with this text would hold.</summary>
        public Content AddToml(string toml)
        {
            using (var text = new NativeText(toml)) Service.Check(tf_content_add_toml(Tf, Id, text));
            return this;
        }

        /// <summary>Adds a line that people walk along. The width is in metres.</summary>
        public Content AddWay(Vec3[] line, float width)
        {
            fixed (Vec3* points = line) Service.Check(tf_content_add_way(Tf, Id, points, (UIntPtr)line.Length, width));
            return this;
        }

        /// <summary>Adds walkable triangles, with three indices for each. The inset is how far, in metres, their edges already are from the walls.</summary>
        public Content AddMesh(Vec3[] vertices, int[] indices, float inset = 0)
        {
            fixed (Vec3* points = vertices)
            fixed (int* corners = indices)
                Service.Check(tf_content_add_mesh(Tf, Id, points, (UIntPtr)vertices.Length, (uint*)corners, (UIntPtr)indices.Length, inset));
            return this;
        }

        /// <summary>Adds an obstacle that blocks walking, and blocks sight up to a height in metres.</summary>
        public Content AddObstacle(Vec3[] outline, float height)
        {
            fixed (Vec3* points = outline) Service.Check(tf_content_add_obstacle(Tf, Id, points, (UIntPtr)outline.Length, height));
            return this;
        }

        /// <summary>Adds a place of one of the world's scenario kinds, such as "bench".</summary>
        public Content AddPlace(string name, string kind, Vec3 position, float heading = 0, ushort seats = 1)
        {
            using (NativeText nameText = new NativeText(name), kindText = new NativeText(kind))
                Service.Check(tf_content_add_place(Tf, Id, nameText, kindText, position, heading, seats));
            return this;
        }

        /// <summary>Checks the content, and builds a world from it.</summary>
        public World Build()
        {
            ulong id;
            Service.Check(tf_world_build(Tf, Id, &id));
            return new World(Service, id);
        }
    }

    /// <summary>Content that is checked and ready to run. Several towns can share one world.</summary>
    public sealed unsafe class World : Handle
    {
        internal World(Service service, ulong id) : base(service, id) { }

        /// <summary>Opens a world folder or a compiled world, ready to run.</summary>
        public static World Open(Service service, string path)
        {
            ulong id;
            using (var text = new NativeText(path)) service.Check(tf_world_open(service.Tf, text, &id));
            return new World(service, id);
        }

        /// <summary>Writes the world to one file, which Open loads quickly. The file is a cache that only this version reads.</summary>
        public void Compile(string path)
        {
            using (var text = new NativeText(path)) Service.Check(tf_world_compile(Tf, Id, text));
        }

        /// <summary>The world's likely mistakes, such as a bench that nobody can reach. The text is empty if there are none.</summary>
        public string Faults => Service.Text(to => tf_world_faults(Tf, Id, to));

        /// <summary>The centre of the place or link with this name, or null if there is none.</summary>
        public Vec3? Place(string name)
        {
            Vec3 position;
            using (var text = new NativeText(name)) return Service.IsFound(tf_world_place(Tf, Id, text, &position)) ? position : (Vec3?)null;
        }

        /// <summary>Starts a town in this world. TownOptions in Native.cs describes the parameters.</summary>
        public Town Start(ulong seed = 0, uint workers = 1, bool isBackground = false, Save save = null, uint history = 0)
        {
            var options = new TownOptions
            {
                Size = (uint)sizeof(TownOptions), Seed = seed, Workers = workers, IsBackground = isBackground ? 1u : 0, Save = save?.Id ?? 0, History = history,
            };
            ulong id;
            Service.Check(tf_town_start(Tf, Id, &options, &id));
            return new Town(Service, id);
        }
    }

    /// <summary>A town's whole state. World.Start loads one.</summary>
    public sealed unsafe class Save : Handle
    {
        internal Save(Service service, ulong id) : base(service, id) { }

        /// <summary>Reads a save from the bytes that ToBytes gave.</summary>
        public static Save FromBytes(Service service, byte[] bytes)
        {
            ulong id;
            fixed (byte* first = bytes) service.Check(tf_save_from_bytes(service.Tf, first, (UIntPtr)bytes.Length, &id));
            return new Save(service, id);
        }

        /// <summary>Reads a save from a file.</summary>
        public static Save Read(Service service, string path)
        {
            ulong id;
            using (var text = new NativeText(path)) service.Check(tf_save_read(service.Tf, text, &id));
            return new Save(service, id);
        }

        public byte[] ToBytes() => Service.List<byte>(to => tf_save_to_bytes(Tf, Id, to));

        /// <summary>The game's own bytes, which are stored in the save.</summary>
        public byte[] Note
        {
            get => Service.List<byte>(to => tf_save_note(Tf, Id, to));
            set
            {
                fixed (byte* first = value) Service.Check(tf_save_set_note(Tf, Id, first, (UIntPtr)value.Length));
            }
        }

        /// <summary>Writes the save to a file, which is replaced atomically.</summary>
        public void Write(string path)
        {
            using (var text = new NativeText(path)) Service.Check(tf_save_write(Tf, Id, text));
        }
    }

    /// <summary>A save that is under way.</summary>
    public sealed unsafe class Saving : Handle
    {
        internal Saving(Service service, ulong id) : base(service, id) { }

        /// <summary>Returns the save once it is taken, and null until then.</summary>
        public Save Poll()
        {
            ulong id;
            return Service.IsFound(tf_saving_poll(Tf, Id, &id)) ? new Save(Service, id) : null;
        }
    }
}
