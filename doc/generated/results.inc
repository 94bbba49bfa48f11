.. Written by utils/reference from the code. Do not edit.

.. list-table::
   :header-rows: 1
   :widths: 30 70

   * - Key
     - Meaning
   * - ``labels``
     - What tables and figures show in place of a setting's value: its name, or what sets it apart. In the CSV files each is a column labels\_SETTING.
   * - ``npus``
     - How many NPUs the network has.
   * - ``size_bytes``
     - The size of the collective, as ``--size`` was understood.
   * - ``status``
     - Either ok, if every job finished, or failed.
   * - ``completion_ns``
     - When the last NPU finished; null if the run failed.
   * - ``predicted_ns``
     - What the scheduler's cost model expects, without contention, ACKs or jitter; null if it makes no prediction. Under nccl it is NCCL's own forecast, which knows nothing of a machine's costs.
   * - ``bound_ns``
     - A lower bound on the completion time.
   * - ``ideal_ns``
     - The time that the mean NPU's payload takes at the summed bandwidth of all dimensions.
   * - ``utilization``
     - The ideal time over the time in which communication was pending, from 0 to 1.
   * - ``utilization_per_dimension``
     - The part of each dimension's bandwidth that carried payload in that time. In summary.csv: utilization\_dim1 and so on.
   * - ``payload_bytes_per_dimension``
     - The payload that the mean NPU sent in each dimension. In summary.csv: payload\_bytes\_dim1 and so on.
   * - ``packet_hops``
     - How often a data packet crossed a link.
   * - ``simulated_hops``
     - Those of packet\_hops that were really moved, and not folded, reused or skipped.
   * - ``simulated_npus``
     - The NPUs that were simulated. In a folded run each stands for the same number of others.
   * - ``reused_results``
     - The results that were taken from an earlier collective, one for each member of each.
   * - ``shortcuts``
     - In words, what was folded, reused or skipped, and why not if it was not.
   * - ``ack_hops``
     - How often an ACK, or another packet of headers alone, crossed a link.
   * - ``max_queue_bytes``
     - The most that any one queue held.
   * - ``deepest_queues``
     - The deepest queues, each with its dimension (from 1), the ends of its link (from, to) and its bytes.
   * - ``drops``
     - The packets that were dropped.
   * - ``pfc_pauses``
     - The PFC pause frames that were sent.
   * - ``ecn_marks``
     - The packets that switches marked with ECN.
   * - ``retransmissions``
     - The packets that were sent again.
   * - ``trims``
     - With UET: the packets that switches cut to their headers.
   * - ``link_retries``
     - With link-level retry: how often a link replayed a corrupted frame.
   * - ``watchdog_trips``
     - With a PFC watchdog: how often it struck.
   * - ``flows``
     - Of a finished run's messages between NPUs: their count; the mean, p50, p95, p99 and max of their completion\_ns and slowdown; their fairness; and the same by\_size.
   * - ``background_flows``
     - The same of background traffic beside a workload, with the flows that were unfinished.
   * - ``iteration_ns``
     - With a workload: the completion time over the number of iterations.
   * - ``compute_ns``
     - With a workload: how long the mean rank computed, over all iterations.
   * - ``exposed_ns``
     - With a workload: the mean rank's communication that no compute hid, by its kind.
   * - ``exposed_by_parallelism_ns``
     - With a workload: the same time by the parallelism that it is for, which is tensor, pipeline, data, expert, context, embedding or other.
   * - ``exposed_total_ns``
     - With a workload: the sum of that over all kinds.
   * - ``idle_ns``
     - With a workload: how long the mean rank neither computed nor communicated.
   * - ``layout``
     - With a generated model: its parallel degrees and micro-batches, with the defaults filled in.
   * - ``tokens_per_second``
     - With a generated model: the tokens that all ranks train on in a second.
   * - ``npu_flops``
     - With a generated model: its operations for each NPU and second. Recomputation does not count, nor attention that the causal mask hides.
   * - ``memory_bytes``
     - With a generated model: what the fullest NPU needs.
   * - ``fits``
     - Whether the NPU has so much memory, if that is known. If not, the times are those of an NPU that had.
   * - ``profile``
     - With a workload: its collectives and messages, by operation, size\_bytes and npus, with their calls and mean\_ns, and what nccl has chosen.
   * - ``metrics``
     - The numbers that a script's workload reports, by name. In summary.csv each is a column metrics\_NAME.
   * - ``replans``
     - With a scheduler that adapts: how often it planned anew.
   * - ``skipped_iterations``
     - With several iterations, unless ``--steady=run``: those that were not simulated.
   * - ``verified``
     - With ``--verify``: whether the run finished, had collectives, and all of their results were right.
   * - ``verified_results``
     - With ``--verify``: the results that were checked, one for each member of each collective.
   * - ``explanation``
     - With ``--explain``, of a run that finished: parts\_ns, which sum to completion\_ns; dimensions\_ns; and causes, the worst first, each with a kind, a text and its time\_ns.
   * - ``error``
     - Why the run failed. If its process was lost, it has no measurements.
   * - ``warning``
     - What was asked for and turned out to have no effect.
   * - ``chosen``
     - The algorithms, protocol, and chunks or channels that auto or nccl came to. For a workload or jobs, all of nccl's.
   * - ``mean_completion_ns``
     - With jobs: their mean time from arrival to end.
   * - ``mean_wait_ns``
     - With jobs: their mean time from arrival to start.
   * - ``mean_slowdown``
     - With jobs: their mean slowdown against running alone; null after RunHelper.
   * - ``mean_stragglers``
     - With jobs: their mean number of slow gradients.
   * - ``job_fairness``
     - With jobs that have slowdowns: Jain's index over their 1 / slowdown.
   * - ``goodput``
     - With jobs: the part of their time from start to end that was not lost, each weighted by its NPUs, from 0 to 1.
   * - ``jobs``
     - With jobs: the results of each, which are also in jobs.csv.
   * - ``learned``
     - With ``--placement=strn-rl``: the learned weights, their gain on the heuristic with its standard\_error, and whether they took\_over.
   * - ``folder``
     - The folder of the run's traces, within the results folder.
   * - ``speedup``
     - The completion time of the baseline scheduler over this run's, if the sweep has that run; or else that of nccl.
   * - ``saving``
     - The part of the mean job completion that it saves on the best of pack, spread and random, if the sweep has one.
   * - ``requests``
     - With serve: how many requests were served.
   * - ``rejected_requests``
     - With serve: how many more were too long for a KV cache. They miss the target, and are in no latency.
   * - ``ttft_ns``
     - With serve: the mean, p50 and p99 of the time from a request's arrival to its first token. In the CSV files: ttft\_ns\_mean and so on.
   * - ``tpot_ns``
     - With serve: the same of a request's mean time for each later token; null if none has a second.
   * - ``itl_ns``
     - With serve: the same of the times between two tokens, over all requests.
   * - ``target_ttft_ns``
     - With serve: the target for the first token; null if jobs differ in it.
   * - ``target_tpot_ns``
     - With serve: that for the mean time of each later one.
   * - ``attainment``
     - With serve: the part of all requests that met both targets, from 0 to 1.
   * - ``goodput_rps``
     - With serve: those requests, over the seconds from the first arrival to the last token.
   * - ``tokens_per_s``
     - With serve: the output tokens, over the same time.
   * - ``computed_tokens``
     - With serve: the tokens of prompts that were computed.
   * - ``reused_tokens``
     - With serve: those that were found in a cache.
   * - ``output_tokens``
     - With serve: the tokens that were put out.
   * - ``kv_bytes``
     - With serve: the bytes of KV caches that were sent between replicas.
   * - ``steps``
     - With serve: the steps of all replicas.
   * - ``peak_cache``
     - With serve: the largest part of any KV cache that requests held, from 0 to 1.
