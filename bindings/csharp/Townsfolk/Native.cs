// The functions of townsfolk.h.

using System;
using System.Runtime.InteropServices;

namespace Townsfolk
{
    static unsafe class Native
    {
        const string Library = "townsfolk_c";
        const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        public delegate void Logger(IntPtr user, Level level, IntPtr text);

        [DllImport(Library)] public static extern IntPtr tf_version();
        [DllImport(Library)] public static extern IntPtr tf_service_create();
        [DllImport(Library)] public static extern void tf_service_destroy(IntPtr tf);
        [DllImport(Library)] public static extern Status tf_message(IntPtr tf, ref NativeBuffer text);
        [DllImport(Library)] public static extern Status tf_release(IntPtr tf, ulong handle);
        [DllImport(Library)] public static extern Status tf_drain_logs(IntPtr tf, Logger logger, IntPtr user);
        [DllImport(Library)] public static extern Status tf_agent_text(IntPtr tf, ulong agent, ref NativeBuffer text);
        [DllImport(Library)] public static extern Status tf_agent_parse(IntPtr tf, [MarshalAs(Utf8)] string id, out ulong agent);
        [DllImport(Library)] public static extern Status tf_content_create(IntPtr tf, out ulong content);
        [DllImport(Library)] public static extern Status tf_content_bundled(IntPtr tf, out ulong content);
        [DllImport(Library)] public static extern Status tf_content_open(IntPtr tf, [MarshalAs(Utf8)] string folder, out ulong content);
        [DllImport(Library)] public static extern Status tf_content_add_toml(IntPtr tf, ulong content, [MarshalAs(Utf8)] string toml);
        [DllImport(Library)] public static extern Status tf_content_add_way(IntPtr tf, ulong content, Vec3[] line, UIntPtr count, float width);
        [DllImport(Library)] public static extern Status tf_content_add_mesh(IntPtr tf, ulong content, Vec3[] vertices, UIntPtr vertexCount, int[] indices, UIntPtr indexCount, float inset);
        [DllImport(Library)] public static extern Status tf_content_add_obstacle(IntPtr tf, ulong content, Vec3[] outline, UIntPtr count, float height);
        [DllImport(Library)] public static extern Status tf_content_add_place(IntPtr tf, ulong content, [MarshalAs(Utf8)] string name, [MarshalAs(Utf8)] string kind, Vec3 position, float heading, ushort seats);
        [DllImport(Library)] public static extern Status tf_world_build(IntPtr tf, ulong content, out ulong world);
        [DllImport(Library)] public static extern Status tf_world_place(IntPtr tf, ulong world, [MarshalAs(Utf8)] string name, out Vec3 position);
        [DllImport(Library)] public static extern Status tf_world_faults(IntPtr tf, ulong world, ref NativeBuffer text);
        [DllImport(Library)] public static extern Status tf_town_start(IntPtr tf, ulong world, ref TownOptions options, out ulong town);
        [DllImport(Library)] public static extern Status tf_town_step(IntPtr tf, ulong town, ulong ticks);
        [DllImport(Library)] public static extern Status tf_town_set_speed(IntPtr tf, ulong town, double speed);
        [DllImport(Library)] public static extern Status tf_town_state_hash(IntPtr tf, ulong town, out ulong hash);
        [DllImport(Library)] public static extern Status tf_town_losses(IntPtr tf, ulong town, ref NativeBuffer json);
        [DllImport(Library)] public static extern Status tf_town_explain(IntPtr tf, ulong town, ulong agent, ref NativeBuffer text);
        [DllImport(Library)] public static extern Status tf_town_send(IntPtr tf, ulong town, [MarshalAs(Utf8)] string json, out ulong ticket);
        [DllImport(Library)] public static extern Status tf_town_spawn(IntPtr tf, ulong town, [In] ref Spawn spawn, out ulong agent);
        [DllImport(Library)] public static extern Status tf_town_spawn_vehicle(IntPtr tf, ulong town, [In] ref VehicleSpawn spawn, out ulong agent);
        [DllImport(Library)] public static extern Status tf_town_order(IntPtr tf, ulong town, ulong agent, [MarshalAs(Utf8)] string spec, out ulong ticket);
        [DllImport(Library)] public static extern Status tf_town_stimulus(IntPtr tf, ulong town, [MarshalAs(Utf8)] string kind, Vec3 position, out ulong ticket);
        [DllImport(Library)] public static extern Status tf_town_set_observer(IntPtr tf, ulong town, uint observer, Vec3 position);
        [DllImport(Library)] public static extern Status tf_town_take_body(IntPtr tf, ulong town, ulong agent, uint isTaken, out ulong ticket);
        [DllImport(Library)] public static extern Status tf_town_report_pose(IntPtr tf, ulong town, ref PoseReport report);
        [DllImport(Library)] public static extern Status tf_town_serve(IntPtr tf, ulong town, [MarshalAs(Utf8)] string kinds);
        [DllImport(Library)] public static extern Status tf_town_answer(IntPtr tf, ulong town, Request request, Answer answer);
        [DllImport(Library)] public static extern Status tf_town_set_chunk(IntPtr tf, ulong town, [MarshalAs(Utf8)] string name, ulong content, uint awaitCollision, out ulong ticket);
        [DllImport(Library)] public static extern Status tf_town_next_event(IntPtr tf, ulong town, TownEvent* next);
        [DllImport(Library)] public static extern Status tf_town_event_json(IntPtr tf, ulong town, ref NativeBuffer json);
        [DllImport(Library)] public static extern Status tf_town_frame(IntPtr tf, ulong town, out ulong frame);
        [DllImport(Library)] public static extern Status tf_town_save(IntPtr tf, ulong town, out ulong save);
        [DllImport(Library)] public static extern Status tf_town_start_save(IntPtr tf, ulong town, out ulong saving);
        [DllImport(Library)] public static extern Status tf_saving_poll(IntPtr tf, ulong saving, out ulong save);
        [DllImport(Library)] public static extern Status tf_save_to_bytes(IntPtr tf, ulong save, ref NativeBuffer bytes);
        [DllImport(Library)] public static extern Status tf_save_from_bytes(IntPtr tf, byte[] bytes, UIntPtr length, out ulong save);
        [DllImport(Library)] public static extern Status tf_save_write(IntPtr tf, ulong save, [MarshalAs(Utf8)] string path);
        [DllImport(Library)] public static extern Status tf_save_read(IntPtr tf, [MarshalAs(Utf8)] string path, out ulong save);
        [DllImport(Library)] public static extern Status tf_frame_info(IntPtr tf, ulong frame, ref FrameInfo info);
        [DllImport(Library)] public static extern Status tf_frame_person(IntPtr tf, ulong frame, ulong agent, Person* person);
        [DllImport(Library)] public static extern Status tf_frame_vehicle(IntPtr tf, ulong frame, ulong agent, Vehicle* vehicle);
        [DllImport(Library)] public static extern Status tf_frame_json(IntPtr tf, ulong frame, ulong agent, ref NativeBuffer json);
        [DllImport(Library)] public static extern Status tf_frame_near(IntPtr tf, ulong frame, Vec3 position, float radius, UIntPtr size, ref NativeBuffer people);
        [DllImport(Library)] public static extern Status tf_frame_vehicles(IntPtr tf, ulong frame, UIntPtr size, ref NativeBuffer vehicles);
        [DllImport(Library)] public static extern Status tf_frame_find(IntPtr tf, ulong frame, [MarshalAs(Utf8)] string name, out ulong agent);
        [DllImport(Library)] public static extern Status tf_frame_holder(IntPtr tf, ulong frame, [MarshalAs(Utf8)] string point, out ulong agent);
        [DllImport(Library)] public static extern Status tf_frame_path(IntPtr tf, ulong frame, Vec3 from, Vec3 to, ref NativeBuffer corners);
        [DllImport(Library)] public static extern Status tf_frame_holds(IntPtr tf, ulong frame, [MarshalAs(Utf8)] string condition, ulong about, out uint holds);
        [DllImport(Library)] public static extern Status tf_frame_fact(IntPtr tf, ulong frame, [MarshalAs(Utf8)] string name, ulong about, ref NativeBuffer json);
        [DllImport(Library)] public static extern Status tf_frame_link(IntPtr tf, ulong frame, [MarshalAs(Utf8)] string name, ref NativeBuffer json);
        [DllImport(Library)] public static extern Status tf_frame_alerts(IntPtr tf, ulong frame, ref NativeBuffer json);
        [DllImport(Library)] public static extern Status tf_frame_lights(IntPtr tf, ulong frame, ulong world, Vec3 position, float radius, ref NativeBuffer json);
        [DllImport(Library)] public static extern Status tf_save_set_note(IntPtr tf, ulong save, byte[] bytes, UIntPtr length);
        [DllImport(Library)] public static extern Status tf_save_note(IntPtr tf, ulong save, ref NativeBuffer bytes);
        [DllImport(Library)] public static extern Status tf_feed_create(IntPtr tf, uint observer, float radius, out ulong feed);
        [DllImport(Library)] public static extern Status tf_feed_set_space(IntPtr tf, ulong feed, Axes space, Vec3 origin);
        [DllImport(Library)] public static extern Status tf_feed_read(IntPtr tf, ulong feed, ulong frame);
        [DllImport(Library)] public static extern Status tf_feed_list(IntPtr tf, ulong feed, int change, UIntPtr size, ref NativeBuffer list);
        [DllImport(Library)] public static extern Status tf_space_to_town(IntPtr tf, Axes space, Vec3 origin, ref Vec3 position, ref Vec3 velocity, ref float yaw);
    }
}
