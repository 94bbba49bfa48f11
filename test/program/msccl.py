# SPDX-License-Identifier: GPL-2.0-only
"""Writes small MSCCL files."""


def step(kind, src="i-1", dst="i-1", cnt=1, after=(-1, -1), hasdep=0):
    """A place is a buffer's letter and an offset, such as o3."""
    return (f'type="{kind}" srcbuf="{src[0]}" srcoff="{src[1:]}" dstbuf="{dst[0]}" '
            f'dstoff="{dst[1:]}" cnt="{cnt}" depid="{after[0]}" deps="{after[1]}" '
            f'hasdep="{hasdep}"')


def schedule(coll, chunks, gpus, proto="Simple", inplace=1, scratch=0):
    """Each GPU is a list of blocks, and a block is (send, recv, channel, steps)."""
    lines = [f'<algo name="test" proto="{proto}" nchannels="1" nchunksperloop="{chunks}" '
             f'ngpus="{len(gpus)}" coll="{coll}" inplace="{inplace}">']
    for rank, blocks in enumerate(gpus):
        lines.append(f'<gpu id="{rank}" i_chunks="0" o_chunks="0" s_chunks="{scratch}">')
        for number, (send, recv, channel, steps) in enumerate(blocks):
            lines.append(f'<tb id="{number}" send="{send}" recv="{recv}" chan="{channel}">')
            lines += [f'<step s="{index}" {text}/>' for index, text in enumerate(steps)]
            lines.append("</tb>")
        lines.append("</gpu>")
    return "\n".join(lines + ["</algo>\n"])


def ring(coll, n, **options):
    """A ring in one direction, in place."""
    def list_steps(rank):
        def at(back):
            return f"{'o' if coll == 'allgather' else 'i'}{(rank - back) % n}"
        if coll == "allgather":
            return [step("s", at(0)), *(step("rcs", dst=at(k)) for k in range(1, n - 1)),
                    step("r", dst=at(n - 1))]
        steps = [step("s", at(1)), *(step("rrs", at(k)) for k in range(2, n))]
        if coll != "allreduce":
            return [*steps, step("rrc", at(0), "o0")]
        return [*steps, step("rrcs", at(0), at(0)),
                *(step("rcs", dst=at(k)) for k in range(1, n - 1)), step("r", dst=at(n - 1))]
    gpus = [[((rank + 1) % n, (rank - 1) % n, 0, list_steps(rank))] for rank in range(n)]
    return schedule(coll, n, gpus, **options)


def all_pairs(n):
    """An all-to-all in which every GPU lists its peers from 0 up."""
    return schedule("alltoall", n, [
        [(peer, peer, 0, [step("s", f"i{peer}"), step("r", dst=f"o{peer}")]) if peer != rank
         else (-1, -1, 0, [step("cpy", f"i{rank}", f"o{rank}")]) for peer in range(n)]
        for rank in range(n)], inplace=0)


def chain(n, root=0, coll="broadcast", **options):
    """A broadcast of one chunk, from each GPU to the next."""
    def block(rank):
        place = (rank - root) % n
        kind = "s" if place == 0 else "r" if place == n - 1 else "rcs"
        return (-1 if kind == "r" else (rank + 1) % n, -1 if kind == "s" else (rank - 1) % n, 0,
                [step(kind, "i0", "i0")])
    return schedule(coll, 1, [[block(rank)] for rank in range(n)], **options)


def star(n):
    """An all-reduce in which GPU 0 adds everything up, and so does far more than the others."""
    hub = [(peer, peer, 0, [step("rrc", "i0", "i0", after=(peer - 2, 0 if peer > 1 else -1),
                                 hasdep=1),
                            step("s", "i0", after=(n - 2, 0))]) for peer in range(1, n)]
    spoke = [(0, 0, 0, [step("s", "i0"), step("r", dst="i0")])]
    return schedule("allreduce", 1, [hub] + [spoke] * (n - 1))
