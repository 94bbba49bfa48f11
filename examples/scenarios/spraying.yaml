# ECMP hashes some flows onto the same uplink; spraying and adaptive routing use all alike.
format: 1
topology: Clos(32,400Gbps,2us,leaf=8,spines=8)
size: 32MiB
chunks: 8
window: 8
scheduler: baseline
paths: hashed
routing: [ecmp, spray, adaptive]
RngRun: 1..5
