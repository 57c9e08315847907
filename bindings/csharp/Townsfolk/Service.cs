using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using static Townsfolk.Native;

namespace Townsfolk
{
    public sealed class TownsfolkException : Exception
    {
        public Status Status { get; }

        internal TownsfolkException(Status status, string message) : base(message) { Status = status; }
    }

    /// <summary>Owns all that is made from it. Disposing it joins every thread. Use it from one thread at a time.</summary>
    public sealed unsafe class Service : IDisposable
    {
        internal delegate Status Filler(ref NativeBuffer buffer);

        // Static, and marked as Unity's ahead-of-time compiler wants it.
        static readonly Logger Collect = CollectLine;

        internal IntPtr Tf { get; private set; } = tf_service_create();

        public static string Version => Word.Text((byte*)tf_version());

        public void Dispose()
        {
            tf_service_destroy(Tf);
            Tf = IntPtr.Zero;
        }

        /// <summary>Hands over what the towns have logged since the last call, on this thread.</summary>
        public void DrainLogs(Action<Level, string> log)
        {
            var lines = new List<KeyValuePair<Level, string>>();
            GCHandle pinned = GCHandle.Alloc(lines);
            Status status = tf_drain_logs(Tf, Collect, GCHandle.ToIntPtr(pinned));
            pinned.Free();
            Check(status);
            foreach (var line in lines) log(line.Key, line.Value);
        }

        /// <summary>An id as JSON has it.</summary>
        public string AgentText(ulong agent) => Text((ref NativeBuffer to) => tf_agent_text(Tf, agent, ref to));

        public ulong ParseAgent(string id) => Checked(tf_agent_parse(Tf, id, out ulong agent), agent);

        /// <summary>Turns a pose in an engine's axes into the town's.</summary>
        public void ToTown(Axes space, Vec3 origin, ref Vec3 position, ref Vec3 velocity, ref float yaw) =>
            Check(tf_space_to_town(Tf, space, origin, ref position, ref velocity, ref yaw));

        internal void Check(Status status)
        {
            if (status == Status.Ok) return;
            if (Tf == IntPtr.Zero) throw new ObjectDisposedException(nameof(Service));
            throw new TownsfolkException(status, Text((ref NativeBuffer to) => tf_message(Tf, ref to)));
        }

        internal T Checked<T>(Status status, T value)
        {
            Check(status);
            return value;
        }

        internal bool IsThere(Status status) => status != Status.Nothing && Checked(status, true);

        /// <summary>Fills an array of blittable values, which it grows as it must. Returns how many, or -1 for nothing.</summary>
        internal int Fill<T>(ref T[] array, Filler fill) where T : struct
        {
            while (true)
            {
                GCHandle pinned = GCHandle.Alloc(array, GCHandleType.Pinned);
                var buffer = new NativeBuffer { Data = pinned.AddrOfPinnedObject(), Capacity = (UIntPtr)array.Length };
                Status status = fill(ref buffer);
                pinned.Free();
                if (status != Status.TooSmall) return IsThere(status) ? (int)buffer.Length : -1;
                array = new T[Math.Max((int)buffer.Length + 1, 2 * array.Length)];
            }
        }

        internal T[] List<T>(Filler fill) where T : struct
        {
            var array = new T[64];
            int length = Fill(ref array, fill);
            if (length < 0) return null;
            Array.Resize(ref array, length);
            return array;
        }

        internal string Text(Filler fill)
        {
            byte[] bytes = List<byte>(fill);
            return bytes == null ? null : Encoding.UTF8.GetString(bytes);
        }

        [MonoPInvokeCallback(typeof(Logger))]
        static void CollectLine(IntPtr user, Level level, IntPtr text) =>
            ((List<KeyValuePair<Level, string>>)GCHandle.FromIntPtr(user).Target).Add(new KeyValuePair<Level, string>(level, Word.Text((byte*)text)));

        [AttributeUsage(AttributeTargets.Method)]
        sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type type) { }
        }
    }

    /// <summary>Something that a service owns, until it or the service is disposed.</summary>
    public abstract class Handle : IDisposable
    {
        internal Handle(Service service, ulong id) { Service = service; Id = id; }

        public Service Service { get; }

        internal ulong Id { get; }

        internal IntPtr Tf => Service.Tf;

        public void Dispose() => tf_release(Tf, Id);
    }
}
