.. Written by utils/reference from the code. Do not edit.

.. list-table::
   :header-rows: 1
   :widths: 22 18 60

   * - Flag
     - Default
     - Meaning
   * - ``--verify``
     - ``0``
     - Follows every contribution to a collective, and fails unless each NPU ends with the right result
   * - ``--explain``
     - ``0``
     - Follows the critical path of each run, divides its time into parts, and names the links, dimensions and ranks that cost most
   * - ``--export``
     -
     - Also writes the collective's plan as an MSCCL file (FILE.xml), or the workload as GOAL text (FILE.goal) or as Chakra traces (any other name, as their prefix)
   * - ``--plots``
     - ``1``
     - 0 writes no figures and no report
   * - ``--plot-curves``
     -
     - METRIC:FLAG pairs to draw, such as speedup:size. By default time and utilisation against each swept flag
   * - ``--plot-flows``
     -
     - SOURCE:DESTINATION pairs of NPUs for the sequence figure. By default each dimension's busiest
   * - ``--plot-ports``
     -
     - FROM:TO ports whose queues are traced and drawn over time, such as switch0:npu3. By default, with ``--trace=queues``, the deepest
   * - ``--plot-senders``
     -
     - NPUs whose sending rates are traced and drawn over time, such as 1,4-6. By default, with ``--trace=links``, the 8 traced ones that send most
   * - ``--style``
     - ``acm``
     - The template for a column of which figures are sized: acm, ieee or usenix
   * - ``--trace``
     - ``none``
     - What to record: all, or any of packets, flows, chunks, links, queues, activity
   * - ``--trace-npus``
     -
     - Which NPUs to trace, such as 0,8-15 or all. By default the first 16 and the busiest other ports; beyond 16 NPUs, only NPU 0's packets
   * - ``--trace-dims``
     -
     - Which dimensions to trace and capture, counted from 1. By default all
   * - ``--trace-from``
     -
     - The simulated time at which traces and captures start
   * - ``--trace-to``
     -
     - The simulated time at which traces and captures end
   * - ``--trace-interval``
     -
     - The time between samples of links and queues. By default it is fitted to the traffic
   * - ``--trace-rows``
     - ``500000``
     - The most records in one trace or capture; 0 for no limit
   * - ``--pcap``
     -
     - The NPUs on which to capture packets, such as 0,5
   * - ``--pcap-bytes``
     - ``128``
     - How many bytes of each captured frame to keep; 0 for all
   * - ``--scenario``
     -
     - A YAML file of flags and jobs. Flags on the command line override it
   * - ``--system``
     -
     - A system file of ASTRA-sim. Other flags override it
   * - ``--machine``
     -
     - A machine's file, or a YAML file of flags that all others override. themis-nccl writes both kinds
   * - ``--processes``
     -
     - How many runs are simulated at a time. By default one for each processor
   * - ``--shard``
     -
     - I/N simulates only every Nth run, from the Ith, and writes no summary
   * - ``--merge``
     -
     - The folders of a sweep's shards, from which to make its results without simulating
   * - ``--open``
     -
     - Results folders of this or an earlier release, to print and draw again without simulating. Several share their figures, which go into ``--out``; NAME:=FOLDER labels one
   * - ``--draw``
     - ``0``
     - Draws the topology with its rates, and simulates nothing. The picture goes into the results folder, or with a value into that .png, .svg or .pdf file
   * - ``--out``
     - ``results``
     - The results folder
