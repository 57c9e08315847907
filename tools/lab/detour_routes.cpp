// Bakes the level that versus.py gives it with Recast, writes the polygon mesh as an OBJ file, and times
// Detour's routes on that mesh. It prints the routes per CPU second, how many routes were found, and their
// mean length in metres. Positions have y up.
#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>
#include <recastnavigation/Recast.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <iostream>
#include <vector>

namespace {

// The settings of Recast's own demo, in metres and degrees.
constexpr float CELL = 0.3f, CELL_HEIGHT = 0.2f, SLOPE = 45, HEIGHT = 2, STEP = 0.8f, RADIUS = 0.6f;
constexpr int MAX_CORNERS = 6, MAX_PATH = 2048, MAX_NODES = 65535;

template <typename T> std::vector<T> read_triples() {
    size_t count = 0;
    std::cin >> count;
    std::vector<T> values(3 * count);
    for (T &value : values) std::cin >> value;
    return values;
}

bool bake(const std::vector<float> &vertices, const std::vector<int> &triangles, rcPolyMesh &polygons) {
    const int vertex_count = vertices.size() / 3, triangle_count = triangles.size() / 3;
    const int height = std::ceil(HEIGHT / CELL_HEIGHT), step = std::floor(STEP / CELL_HEIGHT);
    float low[3], high[3];
    int width = 0, depth = 0;
    rcCalcBounds(vertices.data(), vertex_count, low, high);
    rcCalcGridSize(low, high, CELL, &width, &depth);

    rcContext context(false);
    rcHeightfield solid;
    std::vector<unsigned char> areas(triangle_count);
    rcMarkWalkableTriangles(&context, SLOPE, vertices.data(), vertex_count, triangles.data(), triangle_count, areas.data());
    if (!rcCreateHeightfield(&context, solid, width, depth, low, high, CELL, CELL_HEIGHT) ||
        !rcRasterizeTriangles(&context, vertices.data(), vertex_count, triangles.data(), areas.data(), triangle_count, solid, step))
        return false;
    rcFilterLowHangingWalkableObstacles(&context, step, solid);
    rcFilterLedgeSpans(&context, height, step, solid);
    rcFilterWalkableLowHeightSpans(&context, height, solid);

    rcCompactHeightfield open;
    rcContourSet contours;
    return rcBuildCompactHeightfield(&context, height, step, solid, open) &&
           rcErodeWalkableArea(&context, std::ceil(RADIUS / CELL), open) && rcBuildDistanceField(&context, open) &&
           rcBuildRegions(&context, open, 0, 8 * 8, 20 * 20) && rcBuildContours(&context, open, 1.3f, 12 / CELL, contours) &&
           rcBuildPolyMesh(&context, contours, MAX_CORNERS, polygons);
}

bool write_obj(const rcPolyMesh &polygons, const char *path) {
    std::ofstream file(path);
    file << std::fixed;
    for (int at = 0; at < polygons.nverts; ++at) {
        const unsigned short *cell = &polygons.verts[3 * at];
        file << "v " << polygons.bmin[0] + cell[0] * CELL << ' ' << polygons.bmin[1] + cell[1] * CELL_HEIGHT << ' '
             << polygons.bmin[2] + cell[2] * CELL << '\n';
    }
    for (int at = 0; at < polygons.npolys; ++at) {
        const unsigned short *corners = &polygons.polys[2 * MAX_CORNERS * at];
        file << 'f';
        for (int corner = 0; corner < MAX_CORNERS && corners[corner] != RC_MESH_NULL_IDX; ++corner) file << ' ' << corners[corner] + 1;
        file << '\n';
    }
    return static_cast<bool>(file.flush());
}

bool load(const rcPolyMesh &polygons, dtNavMesh &mesh) {
    const std::vector<unsigned short> flags(polygons.npolys, 1);
    dtNavMeshCreateParams tile{};
    tile.verts = polygons.verts;
    tile.vertCount = polygons.nverts;
    tile.polys = polygons.polys;
    tile.polyAreas = polygons.areas;
    tile.polyFlags = flags.data();
    tile.polyCount = polygons.npolys;
    tile.nvp = MAX_CORNERS;
    tile.walkableHeight = HEIGHT;
    tile.walkableRadius = RADIUS;
    tile.walkableClimb = STEP;
    tile.cs = CELL;
    tile.ch = CELL_HEIGHT;
    tile.buildBvTree = true;
    dtVcopy(tile.bmin, polygons.bmin);
    dtVcopy(tile.bmax, polygons.bmax);
    unsigned char *data = nullptr;
    int size = 0;
    return dtCreateNavMeshData(&tile, &data, &size) && dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA));
}

// Finds the two ends on the mesh, the corridor between them, and its corners. Returns the route's length,
// or a negative number if there is no whole route.
float route(const dtNavMeshQuery &query, const float *from, const float *to) {
    static const dtQueryFilter filter;
    static dtPolyRef corridor[MAX_PATH];
    static float corners[3 * MAX_PATH];
    const float reach[] = {2, 4, 2};
    dtPolyRef first = 0, last = 0;
    float start[3], end[3];
    int length = 0, count = 0;
    query.findNearestPoly(from, reach, &filter, &first, start);
    query.findNearestPoly(to, reach, &filter, &last, end);
    if (!first || !last) return -1;
    query.findPath(first, last, start, end, &filter, corridor, &length, MAX_PATH);
    if (length == 0 || corridor[length - 1] != last) return -1;
    query.findStraightPath(start, end, corridor, length, corners, nullptr, nullptr, &count, MAX_PATH);
    float metres = 0;
    for (int at = 1; at < count; ++at) metres += dtVdist(&corners[3 * at - 3], &corners[3 * at]);
    return metres;
}

} // namespace

int main(int argument_count, char **arguments) {
    double least_seconds = 0;
    std::cin >> least_seconds;
    const auto vertices = read_triples<float>();
    const auto triangles = read_triples<int>();
    const auto ends = read_triples<float>();
    rcPolyMesh polygons;
    dtNavMesh mesh;
    dtNavMeshQuery query;
    if (argument_count != 2 || !std::cin || ends.empty() || !bake(vertices, triangles, polygons) || !write_obj(polygons, arguments[1]) ||
        !load(polygons, mesh) || dtStatusFailed(query.init(&mesh, std::min(MAX_NODES, std::max(2048, 2 * polygons.npolys))))) {
        std::cerr << "Recast could not bake this level, or there are no queries.\n";
        return 1;
    }

    const std::clock_t began = std::clock();
    double seconds = 0, metres = 0;
    long passes = 0, found = 0;
    do {
        for (size_t at = 0; at < ends.size(); at += 6) {
            const float length = route(query, &ends[at], &ends[at + 3]);
            found += length >= 0;
            metres += std::max(length, 0.0f);
        }
        ++passes;
        seconds = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
    } while (seconds < least_seconds);
    std::cout << passes * (ends.size() / 6) / seconds << ' ' << found / passes << ' ' << metres / std::max(found, 1L) << '\n';
}
