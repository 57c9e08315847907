// Loads a world, seats someone, fires a shot, sees the reaction, and saves and loads.
// Usage: sample WORLD

using System;
using Townsfolk;

static class Sample
{
    static void Main(string[] arguments)
    {
        using (var service = new Service())
        {
            World world = Content.Open(service, arguments[0]).Build();
            Town town = world.Start(seed: 7);
            town.SetObserver(new Vec3(0, 0));
            ulong sitter = town.Spawn(new Vec3(0, -1), name: "sitter");
            town.Order(sitter, @"{""name"": ""use_scenario"", ""place"": ""bench""}");
            town.Step(120);

            ulong shot = town.Stimulus("gunshot", new Vec3(5, 2));
            town.Step(30);
            while (town.NextEvent(out TownEvent it))
            {
                if (it.Agent == sitter && it.Cause == shot && it.Kind.Is("task_started")) Console.WriteLine($"the sitter begins {it.Subject}");
            }

            byte[] bytes = town.Save().ToBytes();
            town.Dispose();
            town = world.Start(save: Save.FromBytes(service, bytes));
            town.Step(30);
            service.DrainLogs((level, line) => Console.Error.WriteLine($"{level}: {line}"));
            Console.WriteLine($"hash {town.StateHash():x16}");
        }
    }
}
