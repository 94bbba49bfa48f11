# Where the broadcast algorithms cross over. As in MPI, each message has a start-up time and
# segments follow one another. Each algorithm gets the segments that suit it.
format: 1
topology: Switch(32,100Gbps,2us)
collective: broadcast
size: 1KiB..1GiB:x4
algorithm: [knomial, scatter-allgather, chain, double-tree]
chunks: auto
window: 1
ns3::themis::NpuApplication::MessageOverhead: 1us
scheduler: baseline
fidelity: train
plot-curves: completion_ns:size
