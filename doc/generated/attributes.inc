.. Written by utils/reference from the code. Do not edit.

CongestionControl
-----------------

.. list-table::
   :header-rows: 1
   :widths: 18 32 50

   * - Trace source
     - Callback
     - Meaning
   * - ``Rate``
     - ``ns3::TracedValueCallback::Double``
     - The rate at which the connection's packets are paced, in bits per second on the wire. It goes from 0 to the line rate when the controller starts.
   * - ``Window``
     - ``ns3::TracedValueCallback::Double``
     - The most bytes on the wire that the connection may have sent without an ACK. It is infinite for a controller that sets only a rate.

Dcqcn
-----

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``Gain``
     - ``0.00390625``
     - The weight g, from 0 to 1, of the latest AlphaPeriod in alpha, the moving average of how often congestion is notified.
   * - ``InitialAlpha``
     - ``1``
     - The value of alpha, from 0 to 1, before the first congestion notification. A cut takes alpha / 2 off the rate.
   * - ``AlphaPeriod``
     - ``1us``
     - The time between updates of alpha, which rises if a congestion notification came in the period and else decays.
   * - ``NotificationGap``
     - ``1us``
     - The least time between two congestion notifications that a receiver sends for one connection.
   * - ``DecreaseGap``
     - ``4us``
     - The least time between two cuts of the rate. A notification that comes sooner takes effect when the time is up.
   * - ``IncreasePeriod``
     - ``300us``
     - The time without a cut after which, again and again, the rate rises halfway to its target.
   * - ``ByteCounter``
     - ``0``
     - The bytes that a flow must send to earn an increase of its rate, beside the increases that IncreasePeriod brings. 0 turns the byte counter off.
   * - ``FastRecoveryRounds``
     - ``1``
     - How many increases after a cut only approach the target rate, before the target itself starts to rise.
   * - ``AdditiveStep``
     - ``0.0002``
     - How much the target rate rises in a round of additive increase, as a fraction of the line rate.
   * - ``HyperStep``
     - ``0.002``
     - How much the target rate rises in a round of hyper increase, which follows additive increase, as a fraction of the line rate.
   * - ``MinRate``
     - ``0.001``
     - The lowest rate to which a flow is cut, as a fraction of its line rate.
   * - ``ClampTarget``
     - ``false``
     - If true, every cut sets the target rate to the rate before the cut. If false, only the first cut after an increase does.

Dctcp
-----

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``Gain``
     - ``0.0625``
     - The weight g, from 0 to 1, of the latest window of data in alpha, the moving average of the fraction of packets that ECN marks.

FabricChannel
-------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``Delay``
     - ``0``
     - The time that a bit takes from one end of the link to the other. In themis-sim it is set by ``--topology``.
   * - ``Up``
     - ``true``
     - Whether the link works. Set it to false to make the link fail and lose all that arrives, and to true to repair it.
   * - ``RerouteDelay``
     - ``500us``
     - The time from the link's failure or repair until the routes of all nodes take account of it.
   * - ``Retry``
     - ``false``
     - Whether every Ethernet link has link-level retry, and so replays what it corrupts. A dimension's retry=1 asks for that in one dimension.
   * - ``Replays``
     - ``16``
     - With link-level retry, how often a frame is replayed before the link gives it up.
   * - ``Cbfc``
     - ``false``
     - Whether every Ethernet link has credit-based flow control, in place of PFC, trimming or drops. A dimension's flow=cbfc asks for that in one dimension.
   * - ``CreditBytes``
     - ``0``
     - With credit-based flow control, the room that a link's receiver has for each traffic class. 0 means twice what the link's full rate needs.

FabricNetDevice
---------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``DataRate``
     - ``400Gbps``
     - The rate at which the port sends, in bits per second on the wire. TopologyHelper sets it from the topology, and it may be changed during a run. In themis-sim it is set by ``--topology``.
   * - ``Mtu``
     - ``4140``
     - The bytes of the largest IP packet. Of an RDMA packet, 44 are headers and the rest is payload. In themis-sim it is set by ``--mtu``.
   * - ``ErrorRate``
     - ``0``
     - The probability that a packet arrives at this port corrupted, and is dropped. Pause frames are spared, and a link with Retry sends the packet again. In themis-sim it is set by ``--loss``.
   * - ``ReceiveErrorModel``
     - ``0``
     - An ns-3 error model that decides which arriving packets are corrupted, beside those that ErrorRate strikes. It sees each packet with all its headers. In themis-sim it is set by ``--loss``.
   * - ``TxQueue``
     - ``0``
     - The port's output queues, as one object that has their trace sources.

.. list-table::
   :header-rows: 1
   :widths: 18 32 50

   * - Trace source
     - Callback
     - Meaning
   * - ``MacTx``
     - ``ns3::Packet::TracedCallback``
     - A packet is handed to the port for sending, before it is queued or dropped.
   * - ``MacTxDrop``
     - ``ns3::Packet::TracedCallback``
     - A packet is dropped because its output queue has no room.
   * - ``Trim``
     - ``ns3::Packet::TracedCallback``
     - A UET data packet is cut to its headers because its output queue has no room.
   * - ``MacRx``
     - ``ns3::Packet::TracedCallback``
     - A packet has arrived intact, to be forwarded or delivered. Pause frames are left out.
   * - ``PhyTxBegin``
     - ``ns3::Packet::TracedCallback``
     - The first bit of a packet or pause frame leaves the port.
   * - ``PhyTxEnd``
     - ``ns3::Packet::TracedCallback``
     - The last bit of a packet or pause frame has left the port.
   * - ``PhyRxEnd``
     - ``ns3::Packet::TracedCallback``
     - The last bit of an intact packet or pause frame has arrived.
   * - ``PhyRxDrop``
     - ``ns3::Packet::TracedCallback``
     - A packet is dropped because it arrived corrupted, or on a failed link.
   * - ``Sniffer``
     - ``ns3::Packet::TracedCallback``
     - A packet or pause frame starts to leave or has arrived intact, as a packet capture would show it.
   * - ``PromiscSniffer``
     - ``ns3::Packet::TracedCallback``
     - A packet or pause frame starts to leave or has arrived intact, as a promiscuous packet capture would show it.
   * - ``Paused``
     - ``ns3::TracedValueCallback::Bool``
     - Whether the other end of the link has paused any traffic class of this port by PFC.

FabricQueue
-----------

.. list-table::
   :header-rows: 1
   :widths: 18 32 50

   * - Trace source
     - Callback
     - Meaning
   * - ``Enqueue``
     - ``ns3::Packet::TracedCallback``
     - A packet enters an output queue of the port. One that need not wait enters and leaves at once.
   * - ``Dequeue``
     - ``ns3::Packet::TracedCallback``
     - A packet leaves an output queue of the port.
   * - ``Drop``
     - ``ns3::Packet::TracedCallback``
     - A packet is dropped because its output queue has no room.
   * - ``BytesInQueue``
     - ``ns3::TracedValueCallback::Uint32``
     - The bytes that wait at the port in all traffic classes, counted as on the wire.
   * - ``PacketsInQueue``
     - ``ns3::TracedValueCallback::Uint32``
     - The packets that wait at the port in all traffic classes.

FabricSwitch
------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``BufferSize``
     - ``33554432``
     - The bytes of packet buffer that a node's output queues share. The headroom for packets that arrive after a PFC pause was sent is reserved on top. Unless it is set, a node with a long link has enough for one queue to hold that link's round trip.
   * - ``Pfc``
     - ``true``
     - Whether priority flow control pauses the sender of a link before the buffer overflows. If false, a full output queue drops packets.
   * - ``PauseFraction``
     - ``0.125``
     - With PFC, the fraction of the free buffer that packets from one input port and traffic class may hold before their sender is paused. For a port that is faster than the NPUs' links it grows with the rate, up to 1.
   * - ``ResumeOffset``
     - ``3072``
     - With PFC, a paused sender resumes when its packets in the buffer have fallen this many bytes below the level at which it is paused.
   * - ``PauseQuanta``
     - ``0``
     - With PFC, for how many quanta of 64 bytes a pause holds unless it is renewed. With 0 it holds until it is lifted, as if renewals took no time on the link.
   * - ``RenewalQuanta``
     - ``0``
     - After how many quanta a pause is sent again while it is still needed. 0 means half of PauseQuanta. If it is more than PauseQuanta, pauses lapse and packets may be dropped.
   * - ``Watchdog``
     - ``0``
     - With PFC, an output queue that has been paused for this long drops what it holds, and ignores pauses for WatchdogRecovery. 0 means no watchdog.
   * - ``WatchdogRecovery``
     - ``0``
     - How long a queue ignores pauses after its watchdog has struck. 0 means as long as Watchdog.
   * - ``DropFraction``
     - ``1``
     - Without PFC, an output queue drops new packets while it holds more than this multiple of the free buffer.
   * - ``EcnMin``
     - ``up to 32us``
     - The output queue at which RED starts to give ECN marks to ECT(0) packets, which DCQCN sends: a size such as 100KB, or the time to send it such as 32us. After "up to", the level is lowered to half of the queue that would pause or drop, if that is less.
   * - ``EcnMax``
     - ``up to 128us``
     - The output queue beyond which every ECT(0) packet gets an ECN mark: a size such as 400KB, or the time to send it such as 128us. After "up to", the level is lowered in proportion whenever EcnMin is lowered.
   * - ``EcnProbability``
     - ``0.2``
     - The probability of an ECN mark at a queue of EcnMax. It rises linearly from 0 at a queue of EcnMin.
   * - ``EcnStep``
     - ``up to 24us``
     - The output queue beyond which every ECT(1) packet, which DCTCP sends, gets an ECN mark: a size such as 100KB, or the time to send it such as 24us. After "up to", the level is lowered to half of the queue that would pause or drop, if that is less.
   * - ``Routing``
     - ``ecmp``
     - How a data packet chooses among paths of equal cost: ecmp hashes its connection onto one path, spray takes the paths in turn, adaptive takes the port that can send it soonest, and flowlet does so only after a gap in its connection. RegisterRouting adds further names. In themis-sim it is set by ``--routing``.
   * - ``FlowletGap``
     - ``0``
     - With the routing flowlet, a connection may change its port once it has brought no packet for longer than this. 0 stands for the round trip of the longest path in the switch's dimension.
   * - ``UgalThreshold``
     - ``0``
     - In a Dragonfly with route=ugal, the bytes of the minimal port's queue that do not count against it. If the queue never holds so many, as under a congestion controller, no packet takes a detour.
   * - ``Fidelity``
     - ``packet``
     - packet simulates every packet by itself; train moves runs of packets that nothing disturbs in one event, which is faster and nearly as exact. All nodes of a network must agree. In themis-sim it is set by ``--fidelity``.
   * - ``Weight1``
     - ``1``
     - The weight of data class 1 when classes compete for a port. Each gets bandwidth in proportion to its weight, and class 0 has the weight 1.
   * - ``Weight2``
     - ``1``
     - The weight of data class 2 when classes compete for a port. Each gets bandwidth in proportion to its weight, and class 0 has the weight 1.
   * - ``HostQueueSize``
     - ``8388608``
     - An NPU drops the packets of its own IP stack while their output queue holds this many bytes.

Hpcc
----

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``TargetUtilization``
     - ``0.95``
     - The utilisation (eta) at which flows aim to hold the busiest link of their path, as a fraction of its rate.
   * - ``AdditiveStep``
     - ``0.0004``
     - How much a flow adds to its rate in each round trip, as a fraction of the line rate. Larger steps reach fair shares sooner, and leave longer queues.
   * - ``MaxStages``
     - ``0``
     - How many round trips of additive increase a flow makes below the target utilisation, before it scales its rate straight to the target. At 0 it always scales.
   * - ``MinRate``
     - ``0.01``
     - The lowest rate to which a flow is cut, as a fraction of its line rate.

MessageTransport
----------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``EarlyBytes``
     - ``4194304``
     - How many bytes of one peer's collectives and sends an NPU takes in before it has posted receives for them. The rest waits at the sender. 0 means no limit.

.. list-table::
   :header-rows: 1
   :widths: 18 32 50

   * - Trace source
     - Callback
     - Meaning
   * - ``Tx``
     - ``MessageTransport::MessageTracedCallback``
     - A message has been handed to the transport, which has yet to send its first byte.
   * - ``Failure``
     - ``MessageTransport::FailureTracedCallback``
     - The transport has given up on reaching a peer. A sink gets a report in words.
   * - ``Rx``
     - ``MessageTransport::MessageTracedCallback``
     - The last byte of a message has arrived at this NPU, whether or not a receive is posted for it.

NpuApplication
--------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``Scheduler``
     - ``themis``
     - The collective scheduler, which chooses the order in which each chunk visits the network's dimensions: baseline, themis, optimal, adaptive, nccl, or a name given to RegisterScheduler. In themis-sim it is set by ``--scheduler``.
   * - ``Intra``
     -
     - The order in which a dimension serves the chunks that wait for it: scf (smallest chunk first) or fifo. If empty, it is fifo under the baseline scheduler and scf under the others. In themis-sim it is set by ``--intra``.
   * - ``Algorithm``
     -
     - The collective algorithm, such as ring, chain, flat-ring or auto, or one for each dimension joined by \_. If empty, each dimension has the usual one for the collective and its wiring. In themis-sim it is set by ``--algorithm``.
   * - ``Chunks``
     - ``0``
     - The number of chunks into which a collective is cut. At 0 the planner chooses it from the collective's size and the network. In themis-sim it is set by ``--chunks``.
   * - ``Window``
     - ``0``
     - How many chunks of one collective may be in progress in one dimension at a time. At 0 the planner chooses it from the chunks and the network. In themis-sim it is set by ``--window``.
   * - ``PlannedRates``
     -
     - The fraction of its bandwidth that the planner expects each dimension to deliver, joined by \_, such as 1\_1\_0.25. If empty, it expects what the links allow. In themis-sim it is set by ``--planned-rates``.
   * - ``Paths``
     - ``spread``
     - How a stage's messages use equal paths under ECMP. With spread they are striped over all, by queue pairs with chosen source ports. With hashed each peer has one queue pair, on whichever path it falls. In themis-sim it is set by ``--paths``.
   * - ``Nccl``
     -
     - NCCL's variables for the scheduler nccl, joined by +, such as ALGO=Tree+PROTO=LL128. The process's environment is never read. In themis-sim it is set by ``--nccl``.
   * - ``NewestFirst``
     - ``false``
     - If true, a NIC serves the newest of the collectives of equal priority first. If false, it serves the oldest first.
   * - ``IssueDelay``
     - ``0``
     - The time by which each collective and each send of this NPU starts late, which makes the NPU a straggler.
   * - ``LaunchOverhead``
     - ``0``
     - The time that the NPU takes to launch a collective, a send or a receive, before any of its data moves. At 0 it is the machine's, if the topology is one.
   * - ``StagingBytes``
     - ``0``
     - The most bytes of its buffer that a collective or a send copies, at StagingRate, between its launch and its first message.
   * - ``StagingRate``
     - ``0``
     - The rate at which a collective or a send copies up to StagingBytes of its buffer before its first message. At 0 the copy takes no time.
   * - ``MessageOverhead``
     - ``0``
     - The time by which software delays each message before the NIC has it. The delays of different messages overlap.
   * - ``ReductionRate``
     - ``0``
     - The rate at which the NPU adds received data to its own, for one step of one collective at a time. At 0 reduction takes no time.
   * - ``Verify``
     - ``false``
     - If true, messages carry a record of whose data they hold, and the run fails if a collective's result lacks a contribution or has one twice. In themis-sim it is set by ``--verify``.
   * - ``CheckCollectives``
     - ``false``
     - If true, the members of each collective also compare its description by a small all-reduce, as CheckCalls does, and the run fails if they differ.
   * - ``StallTimeout``
     - ``60s``
     - The time, beyond a collective's predicted duration, for which the whole network may deliver nothing while communication is pending and no NPU computes. The run then fails as stalled.

.. list-table::
   :header-rows: 1
   :widths: 18 32 50

   * - Trace source
     - Callback
     - Meaning
   * - ``CollectiveStart``
     - ``CollectiveEvent::TracedCallback``
     - The NPU has started its part in a collective, whose launch overhead is yet to pass.
   * - ``CollectiveEnd``
     - ``CollectiveEvent::TracedCallback``
     - The NPU has its result of a collective.
   * - ``StageStart``
     - ``StageEvent::TracedCallback``
     - The NPU has started a stage, which is the work of one chunk of a collective in one dimension.
   * - ``StageEnd``
     - ``StageEvent::TracedCallback``
     - The NPU has finished a stage, which is the work of one chunk of a collective in one dimension.
   * - ``Replan``
     - ``ReplanEvent::TracedCallback``
     - The adaptive scheduler has switched this NPU to a plan for newly measured rates of the dimensions.
   * - ``Activity``
     - ``ActivityEvent::TracedCallback``
     - A span of time has ended in which the NPU's workload computed, or waited for one kind of communication.
   * - ``FlowEnd``
     - ``FlowEvent::TracedCallback``
     - A flow that the NPU has sent for a flow file is acknowledged in full.

RdmaTransport
-------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``AckInterval``
     - ``16``
     - How many data packets a receiver covers with one ACK. A sender asks for an ACK sooner when it has no more to send to the peer, or its congestion control needs feedback.
   * - ``Quantum``
     - ``65536``
     - The bytes of one message that a port sends before a more urgent one may overtake it, rounded down to whole packets but at least one.
   * - ``CongestionControl``
     - ``none``
     - The congestion control of every connection: none, for sending at line rate; a preset such as dcqcn, hpcc, timely, swift or dctcp; or the TypeId name of a subclass of CongestionControl. UetTransport takes nscc, which is its default, rccc or both. In themis-sim it is set by ``--cc``.
   * - ``Recovery``
     - ``auto``
     - How lost packets are sent again: go-back-n, selective-repeat, or auto, which takes selective repeat if routing reorders packets or PFC is off or has a watchdog, and else go-back-N.
   * - ``MinTimeout``
     - ``100us``
     - The shortest retransmission timeout. A sender that has had no ACK for this time, or for four round trips if they take longer, probes the receiver for what is missing. The timeout doubles each time it expires.
   * - ``RetryLimit``
     - ``10``
     - How many retries in a row a connection makes before it gives up and the run fails. A timeout does not count as a retry if the peer answers a probe and lacks nothing.

.. list-table::
   :header-rows: 1
   :widths: 18 32 50

   * - Trace source
     - Callback
     - Meaning
   * - ``NewController``
     - ``CongestionControl::CreatedTracedCallback``
     - A queue pair has been given its CongestionControl, which is about to start. A sink gets the controller, whose Rate and Window it can then trace, and the peer's number. Each flow has a controller of its own.

Swift
-----

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``TargetDelay``
     - ``1.5``
     - The round-trip time that a flow with a large window aims for, as a multiple of the round trip of its idle path.
   * - ``FlowScalingRange``
     - ``5``
     - How much the target round-trip time rises as the window shrinks from 100 packets to 0.1, as a multiple of the round trip of the idle path. 0 turns flow scaling off.
   * - ``AdditiveStep``
     - ``1``
     - The packets by which the window grows in each round trip while the delay is below its target.
   * - ``Beta``
     - ``0.8``
     - The factor, from 0 to 1, of a multiplicative decrease: the window shrinks by the fraction Beta x (round trip - target) / round trip.
   * - ``LargestCut``
     - ``0.5``
     - The largest fraction of the window that one decrease takes away. A loss always takes this fraction.

TcpTransport
------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``Port``
     - ``5001``
     - The TCP port on which each NPU listens for its peers.
   * - ``SocketBuffer``
     - ``1048576``
     - The size in bytes of each socket's send buffer, and of its receive buffer. On the module's fabric, unless it is set, it grows to twice the bandwidth-delay product of an NPU's links.
   * - ``MinTimeout``
     - ``5ms``
     - The shortest retransmission timeout of each socket, and its timeout for connecting. It replaces ns-3's default of a second, which suits the Internet and not a cluster.

Timely
------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``ReferenceRtt``
     - ``0``
     - The time by which the gradient of the round trip is divided, and of which LowRtt and HighRtt are multiples. At 0 it is the round trip of the idle path, with the wait for a coalesced ACK.
   * - ``LowRtt``
     - ``2.5``
     - The round-trip time below which the rate rises whatever the gradient, as a multiple of ReferenceRtt.
   * - ``HighRtt``
     - ``25``
     - The round-trip time above which the rate falls whatever the gradient, as a multiple of ReferenceRtt.
   * - ``Gain``
     - ``0.875``
     - The weight, from 0 to 1, of the latest difference between round-trip times in the moving average that gives the gradient.
   * - ``Beta``
     - ``0.8``
     - The factor, from 0 to 1, of a multiplicative decrease: between the thresholds the rate falls by the fraction Beta x gradient.
   * - ``AdditiveStep``
     - ``0.001``
     - How much the rate rises in one round trip, as a fraction of the line rate. After five increases in a row the step is five times as large.
   * - ``MinRate``
     - ``0.01``
     - The lowest rate to which a flow is cut, as a fraction of its line rate.

UetTransport
------------

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Attribute
     - Default
     - Meaning
   * - ``Balancer``
     - ``mixed``
     - How a sender chooses each packet's entropy: oblivious, bitmap, reps or mixed. RegisterBalancer adds further names. In themis-sim it is set by ``--balancer``.
   * - ``Entropies``
     - ``64``
     - How many entropy values a connection has, a power of two. With 1 it keeps to one path, as under ECMP.
   * - ``AckBytes``
     - ``16384``
     - After how many bytes on the wire a receiver sends an ACK, unless a packet is marked or asks for one.
   * - ``Trimming``
     - ``true``
     - Whether a switch cuts a packet that finds its queue full to the headers. If false, it drops it.
   * - ``LossDetection``
     - ``auto``
     - How a sender finds the losses that no NACK reports: timeout; sack, which also goes by packets out of order and by probes; or auto, which is sack where full queues drop packets.
   * - ``QueueSize``
     - ``0``
     - What a port's queue for a data class holds, in bandwidth-delay products of its dimension. 0 means 1 with trimming, and 5 without.
   * - ``MarkFrom``
     - ``0.2``
     - The queue at which a port starts to mark packets, in bandwidth-delay products.
   * - ``MarkAll``
     - ``0.8``
     - The queue beyond which a port marks every packet, in bandwidth-delay products.
   * - ``TargetDelay``
     - ``0``
     - The queueing delay that NSCC aims at. 0 means three quarters of the network's round trip with trimming, and all of it without.
   * - ``Timeout``
     - ``0``
     - The least time after which a packet without an answer is taken for lost. 0 means 15 us and the time to send six full queues.
   * - ``Headers``
     - ``standard``
     - The sizes of packets: standard for the real headers, or htsim for the 64 bytes that the consortium's simulator gives every header.

.. list-table::
   :header-rows: 1
   :widths: 18 32 50

   * - Trace source
     - Callback
     - Meaning
   * - ``Window``
     - ``UetTransport::WindowTracedCallback``
     - A connection has had an answer or a timeout. A sink gets the peer, the connection's number (0 unless it is a flow's), and NSCC's window in bytes on the wire.
