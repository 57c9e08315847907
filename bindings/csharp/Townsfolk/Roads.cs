// Queries on the roads of a frame: lanes, their neighbours, and routes.

using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>A lane, or a connector through a junction, with its neighbours.</summary>
    public sealed class Lane
    {
        /// <summary>The lane's figures, and the ids of the lanes beside it.</summary>
        public LaneInfo Info { get; internal set; }
        /// <summary>The centre line, in the direction of travel.</summary>
        public Vec3[] Points { get; internal set; }
        /// <summary>The ids of the lanes that start where this one ends.</summary>
        public ulong[] Successors { get; internal set; }
        /// <summary>The ids of the lanes that end where this one starts.</summary>
        public ulong[] Predecessors { get; internal set; }
    }

    /// <summary>The way that a car would drive between two positions.</summary>
    public sealed class Route
    {
        /// <summary>The route's length and its expected time.</summary>
        public RouteInfo Info { get; internal set; }
        /// <summary>The line along the lanes, from the start to the end.</summary>
        public Vec3[] Points { get; internal set; }
        /// <summary>The ids of the lanes and connectors, in order.</summary>
        public ulong[] Lanes { get; internal set; }
    }

    public sealed unsafe partial class Frame
    {
        /// <summary>The nearest point of any lane. With a heading, only lanes that run within a right angle of it count.</summary>
        public LanePoint? NearestLane(Vec3 position, float? heading = null)
        {
            var point = new LanePoint { Size = (uint)sizeof(LanePoint) };
            float radians = heading ?? 0;
            return Service.IsFound(tf_frame_nearest_lane(Tf, Id, position, heading.HasValue ? &radians : null, &point)) ? point : (LanePoint?)null;
        }

        /// <summary>The lane with this id, or null if it has changed or gone.</summary>
        public Lane Lane(ulong id)
        {
            var lane = new Lane();
            lane.Points = Service.List<Vec3>(to =>
            {
                var info = new LaneInfo { Size = (uint)sizeof(LaneInfo) };
                Status status = tf_frame_lane(Tf, Id, id, &info, to);
                lane.Info = info;
                return status;
            });
            if (lane.Points == null) return null;
            lane.Successors = Service.List<ulong>(to => tf_frame_lane_connections(Tf, Id, id, to, null));
            lane.Predecessors = Service.List<ulong>(to => tf_frame_lane_connections(Tf, Id, id, null, to));
            return lane;
        }

        /// <summary>The route that a car would take now between two positions, or null if there is none.</summary>
        public Route RoadRoute(Vec3 start, Vec3 end)
        {
            var route = new Route();
            route.Points = Service.List<Vec3>(to => FindRoute(start, end, route, to, null));
            if (route.Points == null) return null;
            route.Lanes = Service.List<ulong>(to => FindRoute(start, end, route, null, to));
            return route;
        }

        Status FindRoute(Vec3 start, Vec3 end, Route route, NativeBuffer* points, NativeBuffer* lanes)
        {
            var info = new RouteInfo { Size = (uint)sizeof(RouteInfo) };
            Status status = tf_frame_road_route(Tf, Id, start, end, &info, points, lanes);
            route.Info = info;
            return status;
        }
    }
}
