// Checks the wrapper against the C header, and runs the parts of it that the sample leaves out.
// Usage: tests HEADER

using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Townsfolk;

static class Tests
{
    static void Expect(bool holds, [CallerLineNumber] int line = 0)
    {
        if (!holds) throw new Exception($"Tests.cs:{line} does not hold");
    }

    static T Thrown<T>(Action action) where T : Exception
    {
        try { action(); } catch (T error) { return error; }
        throw new Exception("nothing was thrown");
    }

    // csbindgen leaves out a function whose types it cannot handle, and does not fail.
    static void EveryFunctionIsDeclaredWithItsParameters(string header)
    {
        var functions = Regex.Matches(Regex.Replace(header, "//.*", ""), @"\b(tf_\w+)\(([^)]*)\);").Cast<Match>().ToList();
        const BindingFlags Internal = BindingFlags.Static | BindingFlags.NonPublic;
        Expect(functions.Count == typeof(Native).GetMethods(Internal).Count(it => it.Name.StartsWith("tf_")));
        foreach (Match it in functions)
        {
            int count = it.Groups[2].Value == "void" ? 0 : it.Groups[2].Value.Split(',').Length;
            Expect(typeof(Native).GetMethod(it.Groups[1].Value, Internal).GetParameters().Length == count);
        }
    }

    static void EveryStructHasItsFieldsInOrder(string header)
    {
        Func<string, string> Plain = name => name.Replace("_", "").ToLowerInvariant().Replace("traits", "flags");
        var structs = Regex.Matches(Regex.Replace(header, "//.*", ""), @"typedef struct \{([^}]*)\} Tf(\w+);").Cast<Match>().ToList();
        Expect(structs.Count > 10);
        foreach (Match it in structs)
        {
            Type own = new[] { "", "Town", "Native" }.Select(prefix => Type.GetType($"Townsfolk.{prefix}{it.Groups[2]}")).First(type => type != null);
            var fields = own.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic).OrderBy(field => (int)Marshal.OffsetOf(own, field.Name));
            var theirs = Regex.Matches(it.Groups[1].Value, @"(\w+)(\[\w+\])?;").Cast<Match>().Select(field => Plain(field.Groups[1].Value));
            Expect(theirs.SequenceEqual(fields.Select(field => Plain(field.Name))));
        }
    }

    static void ACompiledWorldOpens(Service service)
    {
        string path = Path.GetTempFileName();
        World source = Content.Bundled(service).AddPlace("stool", "bench", new Vec3(3, 4)).Build();
        source.Compile(path);
        Expect(World.Open(service, path).Place("stool")?.Y == 4);
        File.WriteAllBytes(path, File.ReadAllBytes(path).Take(100).ToArray());
        Expect(Thrown<TownsfolkException>(() => World.Open(service, path)).Status == Status.Load);
        File.Delete(path);
    }

    static void FramesAnswerQuestionsOnRoads(Frame frame)
    {
        LanePoint eastbound = frame.NearestLane(new Vec3(0, 47)).Value, westbound = frame.NearestLane(new Vec3(0, 47), 3).Value;
        Lane lane = frame.Lane(eastbound.Lane);
        Expect(Math.Abs(eastbound.Position.Y - 48.4f) < 0.01f && lane.Info.Oncoming == westbound.Lane && lane.Points.Length == 2);
        Expect(frame.Lane(lane.Successors.Single()).Info.Turn.Is("round") && lane.Predecessors.Length == 1 && frame.Lane(0) == null);
        Route route = frame.RoadRoute(eastbound.Position, westbound.Position);
        Expect(route.Lanes.SequenceEqual(new[] { eastbound.Lane, lane.Successors[0], westbound.Lane }));
        Expect(route.Info.Length > 150 && route.Info.Seconds > 15 && route.Points.Last().Y == westbound.Position.Y);
    }

    static void Main(string[] arguments)
    {
        EveryFunctionIsDeclaredWithItsParameters(File.ReadAllText(arguments[0]));
        EveryStructHasItsFieldsInOrder(File.ReadAllText(arguments[0]));
        Expect(File.ReadAllText(arguments[0]).Contains($"#define TF_WORD {Marshal.SizeOf<Word>()}\n"));
        var service = new Service();
        Vec3[] corners = { new Vec3(-30, -30), new Vec3(30, -30), new Vec3(30, 30), new Vec3(-30, 30) };
        Town town = Content.Empty(service).AddMesh(corners, new[] { 0, 1, 2, 0, 2, 3 }).AddPlace("bänk", "bench", new Vec3(0, 0))
            .AddToml("road = [{ name = 'main', points = [[-90, 50], [90, 50]] }]").Build().Start(history: 4096);
        town.SetObserver(new Vec3(0, 0));
        ulong sitter = town.Spawn(new Vec3(0, -1), name: "Åsa", gameTag: 42), player = town.Spawn(new Vec3(5, 5), isPlayer: true);
        ulong van = town.SpawnVehicle("van", new Vec3(0, 48.4f), gameTag: 9);
        town.Order(sitter, @"{""name"": ""use_scenario"", ""place"": ""bänk""}");
        town.Step(120);

        var feed = new Feed(service);
        feed.SetSpace(Axes.Unity);
        using (Frame frame = town.Frame())
        {
            feed.Read(frame);
            Person seen = feed.Appeared.Single(it => it.Id == sitter);
            Expect(seen.GameTag == 42 && seen.Traits == Traits.Seated && seen.Cue.Is("sit") && !seen.Cue.Is("si") && seen.Health == 1);
            Expect(frame.Find("Åsa") == sitter && frame.Holder("bänk/0") == sitter && frame.Find("nobody") == null && frame.Person(van) == null);
            Expect(frame.TroublesJson().Contains("\"failed_walk\":0"));
            Expect(frame.Info.Tick == 120 && frame.Info.Vehicles == 1 && frame.Near(new Vec3(5, 5), 1).Single().Traits.HasFlag(Traits.Player));
            Expect(feed.Vehicles.Single().Model.Is("van") && frame.Vehicle(van)?.GameTag == 9 && frame.Json(sitter).Contains("Åsa"));
            FramesAnswerQuestionsOnRoads(frame);
        }
        town.ReportPose(player, new Vec3(5, 5.1f), new Vec3(0, 1), 0);
        town.Step(1);
        feed.Read(town.Frame());
        Expect(feed.Moved.Single(it => it.Id == player).Pose.Position.Z == 5.1f);

        town.Serve("action");
        ulong order = town.Order(player, @"{""name"": ""host_action"", ""action"": ""wave"", ""seconds"": 5}");
        string outcome = null, logged = "";
        town.Send($@"{{""command"": ""fault"", ""agent"": ""{service.AgentText(sitter)}""}}");
        for (int ticks = 0; ticks < 10; ticks++)
        {
            town.Step(1);
            while (town.NextEvent(out TownEvent it))
            {
                if (it.Kind.Is("requested") && it.Detail.Is("wave")) town.Answer(it.Request, Answer.Done);
                if (it.Ticket == order) outcome = it.Outcome.ToString();
            }
        }
        service.DrainLogs((level, line) => logged += line);
        Expect(outcome == "succeeded" && logged.Contains("injected fault") && town.Explain(sitter).Contains("was restarted"));

        town.EnterVehicle(player, van, seat: 1);
        town.Order(van, "drive");
        town.Step(30);
        var seam = new Seam(service);
        seam.Submit(town.Frame(), van);
        Expect(seam.Integrate()?.Vehicle == van && seam.Integrate() == null && town.Frame().Person(player)?.Aboard == van);
        town.LeaveVehicle(player);
        town.Step(2);
        Expect(town.Frame().Person(player)?.Aboard == 0);

        Expect(Thrown<TownsfolkException>(() => town.Stimulus("laser", new Vec3())).Message.Contains("laser"));
        ACompiledWorldOpens(service);
        town.Dispose();
        Expect(Thrown<TownsfolkException>(() => town.Step(1)).Status == Status.Stale);
        service.Dispose();
        Thrown<ObjectDisposedException>(() => town.Step(1));
    }
}
