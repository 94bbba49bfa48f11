.. Written by utils/reference from the code. Do not edit.

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Flag
     - Default
     - Meaning
   * - ``--logical-dims``
     -
     - The dimensions to lay over an edge list, such as 8x16, or ASTRA-sim's file of them. By default one, or two for a SimAI file
   * - ``--topology``
     - ``3D-SW_SW_SW_homo``
     - The network: dimensions joined by \_, such as Ring(4,2000Gbps,20ns)\_Switch(8,400Gbps,1700ns); a machine, such as DGX-H100(servers=4,gpus=8), or its file; an edge list; a network file of ASTRA-sim; or one of 2D-SW\_SW, 3D-SW\_SW\_SW\_homo, 3D-SW\_SW\_SW\_hetero, 3D-FC\_Ring\_SW, 4D-Ring\_SW\_SW\_SW, 4D-Ring\_FC\_Ring\_SW, DGX-A100-SU, DGX-H100-SU, TPU-v4-cube, DGX-A100, DGX-H100, DGX-H200, DGX-B200, GB200-NVL72, HPN, rail-only, MI300X, TPU-v5p, Trainium2
   * - ``--costs``
     -
     - Values that replace a machine's measured ones, joined by +, such as launch=6us+proxy=2us; or none for its bare network at nominal rates
   * - ``--efficiency``
     - ``1``
     - The part of its bandwidth that each link delivers
   * - ``--mapping``
     -
     - A file that lists the NPU of each rank of the collective or the workload. The other NPUs are left to jobs, or stay idle
   * - ``--peak-flops``
     -
     - An NPU's operations a second, for compute that is given as operations. By default those of the network's NPU, or else an A100's
   * - ``--memory-bandwidth``
     -
     - The rate of an NPU's memory, such as 2TB/s, which also limits compute that is given as operations. By default that of the network's NPU, or else an A100's
   * - ``--memory``
     -
     - The size of an NPU's memory, such as 80GiB, which a generated model must fit. By default that of the network's NPU, or else an A100's
   * - ``--generation``
     -
     - That of the NPU, which sets a generated model's efficiency and whether it has FP8: ampere, hopper, blackwell. By default that of the network's NPU, or else ampere
   * - ``--kernels``
     -
     - A CSV file of measured kernels, which time a generated model in place of the NPU's efficiency curve
   * - ``--tp``
     -
     - The tensor-parallel ranks of a generated model, as its key tp gives them
   * - ``--cp``
     -
     - The context-parallel ranks of a generated model, as its key cp gives them
   * - ``--ep``
     -
     - The expert-parallel ranks of a generated model, as its key ep gives them
   * - ``--pp``
     -
     - The pipeline stages of a generated model, as its key pp gives them
   * - ``--roofline``
     -
     - 1 times a Chakra trace's compute by its operations, and 0 by its durations. By default a node's duration counts if it has one
   * - ``--comm-groups``
     -
     - A Chakra trace's JSON file of process groups. By default PREFIX.json
   * - ``--workload-header``
     -
     - The first line, such as DATA, for a layer file that has only rows
   * - ``--eager-limit``
     - ``65535``
     - The largest send of a GOAL schedule that ends without waiting for its receive, as LogGOPSim's S
   * - ``--control``
     - ``replicated``
     - Who finds a task program's dependences: each rank for itself (replicated), or rank 0 for all (central)
   * - ``--analysis-time``
     - ``10us``
     - The CPU time that it takes to find the dependences of one task
   * - ``--workload``
     -
     - What runs in place of one collective: a layer file, a flow file, a GOAL file, a Hugging Face config.json, the prefix of a Chakra trace, none, or one of resnet152, gnmt, dlrm, transformer-1t, scaffe, out-of-core, transformer, gpt3-175b, llama-70b, llama3-70b, llama3-405b, mixtral-8x7b, qwen3-235b, deepseek-v3, dispatch, combine, serve, stencil, data-parallel, some of which take (key=value,...)
   * - ``--compute-scale``
     - ``1``
     - Multiplies the compute times of the workload and of every job
   * - ``--collective``
     - ``all-reduce``
     - all-reduce, reduce-scatter, all-gather, all-to-all, broadcast, reduce, gather, scatter, barrier or none. By default that of an MSCCL file in ``--algorithm``
   * - ``--root``
     - ``0``
     - The rank at the root of a broadcast, reduce, gather or scatter
   * - ``--skew``
     - ``0``
     - Makes an all-to-all of up to 4096 NPUs uneven: rank j gets a part in proportion to 1 / (j + 1)^skew
   * - ``--size``
     - ``100MiB``
     - The collective's whole buffer, as nccl-tests counts it, and so the output of an all-gather: 100MiB, 1GB or 4096
   * - ``--algorithm``
     -
     - How a stage runs in its dimension: ring, direct, halving-doubling, one-way-ring, double-tree, chain, binomial, knomial, knomial8, scatter-allgather, line, in-network, auto or an MSCCL file FILE.xml; one for each dimension joined by \_; or flat-NAME over all NPUs. By default what suits each dimension's wiring
   * - ``--chunks``
     - ``0``
     - Into how many chunks a collective is cut. With 0 or auto that follows its size and the network
   * - ``--window``
     - ``0``
     - How many stages of a collective a dimension has in flight. With 0 or auto that follows the chunks and the network. The Themis paper has ``--chunks=64`` ``--window=8``
   * - ``--planned-rates``
     -
     - The part of its bandwidth that the planner takes each dimension to deliver, such as 1\_1\_0.25. It does not change the links
   * - ``--paths``
     - ``spread``
     - How a stage uses equal paths under ECMP: spread stripes each message over all, by queue pairs with chosen source ports; hashed has one queue pair for each peer
   * - ``--nccl``
     -
     - NCCL's variables, joined by +, such as ALGO=Ring/Tree+PROTO=^LL+NCHANNELS=8. Others are MIN\_NCHANNELS, MAX\_NCHANNELS, BUFFSIZE, IB\_QPS\_PER\_CONNECTION and COLLNET\_ENABLE. The environment is never read
   * - ``--iterations``
     - ``1``
     - How often the collective or the workload runs. Each rank starts the next as soon as it has ended its own part. It multiplies each job's own iterations
   * - ``--fold``
     - ``auto``
     - auto simulates only once what is provably the same on many NPUs, or the same again later; off simulates every packet of every NPU
   * - ``--steady``
     -
     - run simulates every iteration; skip stops simulating once iterations repeat exactly, and adds the rest to the results. By default skip, but run with ``--fold=off``
   * - ``--mtu``
     - ``4096``
     - The payload of a full packet, from 64 to 65488 bytes
   * - ``--jitter``
     - ``0``
     - Each rank of the collective, the workload or a job starts at a random time up to this, such as 10us
   * - ``--fidelity``
     - ``packet``
     - packet simulates every packet; train moves runs of packets at once while nothing disturbs them, and is far faster
   * - ``--transport``
     - ``rdma``
     - What carries messages: rdma, tcp, uet
   * - ``--cc``
     - ``auto``
     - Congestion control. With rdma: none, dcqcn, dcqcn-zhu, hpcc, hpcc-mimd, timely, timely-10g, swift, swift-fixed, dctcp, dctcp-slow, or the TypeId of a script's own; with none, senders keep to line rate. With uet: nscc, rccc, both. auto is the first of each
   * - ``--balancer``
     - ``mixed``
     - How a UET sender chooses the paths of its packets: oblivious, bitmap, reps, mixed
   * - ``--routing``
     - ``ecmp``
     - How a switch chooses among equal paths: ecmp, spray, adaptive, flowlet
   * - ``--loss``
     - ``0``
     - The chance that a link corrupts a packet
   * - ``--fault``
     - ``none``
     - What goes wrong, joined by +: down(dim=2,spine=0,at=50us), and likewise slow, loss, flap, dead and straggler. Here rank= is an NPU's number, whatever the mapping
   * - ``--background``
     - ``none``
     - Other traffic, joined by +: poisson(rate=50Gbps,size=1MB), incast(to=0,senders=8,size=1MB) or flows(FILE). With ``--workload=none`` it runs alone
   * - ``--job-file``
     -
     - A YAML file with the key jobs. By default the scenario, if it has that key
   * - ``--host-npus``
     -
     - How many consecutive NPUs share a host's CPU. By default those of dimension 1, or one if there is no other dimension
   * - ``--host-cores``
     -
     - The cores of a host, which prepare its jobs' input. By default 8 for each NPU
   * - ``--staleness``
     - ``linear(0.5)``
     - What a stale gradient is worth to parameter servers: linear(C) for 1 / (1 + C x rounds), or table(1,0.8,...) by rounds
   * - ``--failure-timeout``
     - ``10ms``
     - For how long a job may be cut off from one of its NPUs before it is killed and restarted
   * - ``--alone``
     - ``1``
     - Whether each job is also simulated alone, for its slowdown. 0 saves half of the time
   * - ``--training-rounds``
     - ``16``
     - For how many rounds the placement strn-rl learns
   * - ``--weights``
     -
     - The weights from which strn-rl starts, joined by \_, as the key learned of a summary lists them
   * - ``--search-trials``
     - ``90``
     - How many times the placement offline simulates the run, beside once for each other policy
   * - ``--placement``
     - ``pack``
     - What chooses the NPUs of jobs: pack, spread, random, strn, strn-rl, offline
   * - ``--scheduler``
     - ``baseline,themis``
     - What plans the collectives: baseline, themis, themis-nominal, optimal, adaptive, nccl. On a real machine, or with ``--nccl``, the default is nccl,themis. For ``--workload=serve`` it is one of them: nccl there, and else themis. With an MSCCL file alone it is baseline
   * - ``--intra``
     -
     - The order of the stages within a dimension: scf (smallest chunk first) or fifo. By default fifo for the baseline and scf for themis; the other schedulers choose
   * - ``--RngSeed``
     - ``1``
     - The seed of ns-3's random streams
   * - ``--RngRun``
     - ``1``
     - The run number of ns-3's random streams. Several give means and confidence intervals
