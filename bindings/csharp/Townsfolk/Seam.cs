// The seam between the town's driving logic and the game's own vehicle physics.

using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>Carries one vehicle's controls to the game's physics, each set of them once.</summary>
    public sealed unsafe class Seam : Handle
    {
        public Seam(Service service) : base(service, Create(service)) { }

        static ulong Create(Service service)
        {
            ulong id;
            service.Check(tf_seam_create(service.Tf, &id));
            return id;
        }

        /// <summary>Takes in a vehicle's controls. Call this for each new frame, even if the vehicle is gone.</summary>
        public void Submit(Frame frame, ulong vehicle) => Service.Check(tf_seam_submit(Tf, Id, frame.Id, vehicle));

        /// <summary>What has changed since the last call, or null. Call this in each step of the physics.</summary>
        public Drive? Integrate()
        {
            var drive = new Drive { Size = (uint)sizeof(Drive) };
            return Service.IsFound(tf_seam_integrate(Tf, Id, &drive)) ? drive : (Drive?)null;
        }
    }
}
