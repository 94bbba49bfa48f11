.. Written by utils/reference from the code. Do not edit.

.. list-table::
   :header-rows: 1
   :widths: 22 28 50

   * - This
     - Does not go with
     - Because
   * - ``--workload``
     - ``--collective``
     - a workload has collectives of its own
   * - ``--mapping``
     - jobs or background traffic alone
     - it places the ranks of a collective or a workload; a job names its NPUs with the key on
   * - serve
     - ``--iterations``, or a job's iterations
     - it answers each of its requests once
   * - ``--cc=nscc``, rccc or both
     - another transport than uet
     - those are Ultra Ethernet's controllers
   * - ``--transport=uet``
     - another ``--cc`` than nscc, rccc or both
     - a sender that sprays needs a window or credit, and the other controllers are for ``--transport=rdma``
   * - ``--transport=uet``
     - an ``--mtu`` above 16383
     - its header has 14 bits for a packet's payload
   * - ``--transport=tcp``
     - ``--cc``
     - those controllers are for ``--transport=rdma``, and TCP has ns-3's own
   * - ``--transport=tcp``
     - ``--routing`` other than ecmp or flowlet
     - TCP takes reordering for loss, so switches keep each connection to one path
   * - ``--transport=tcp``
     - a Dragonfly's route=valiant or route=ugal
     - TCP takes reordering for loss, and those routes choose a path for each packet
   * - a Dragonfly's route=valiant or route=ugal
     - data class 2, or a weight for a class
     - the other two classes take its queues for their third virtual channel, so it has none itself and could only go minimally
   * - ``--transport=tcp``
     - ``--algorithm=in-network``
     - a switch has no TCP stack with which to reduce
   * - a run under MPI
     - ``--transport=tcp``
     - only the fabric's own packets cross between processes
   * - a run under MPI
     - jobs, a flow file, background traffic alone, serve, or a script's own workload
     - their queue, placement and results need a view of all NPUs, which no process has
   * - MPI
     - ``--explain``
     - the critical path crosses all NPUs, of which no process has a view
