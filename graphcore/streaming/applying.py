"""Carrying out a plan, while the trackers watch."""

import numpy as np

from graphcore.graph.tables import frame_of
from graphcore.kernels.arrays import Vertices, distinct, with_room
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.plan import Plan
from graphcore.streaming.trackers.base import Delta, Tracked


def carry_out(plan: Plan, trackers: list[Tracked]) -> None:
    """Remove, and then add. Nothing here can refuse."""
    state, new = plan.state, plan.new
    columns = {*new.columns.columns, *plan.updated_rows.columns}
    # A new column may change which weights an algorithm uses.
    afresh = plan.bulk or not columns <= set(state.edge_log.schema.columns)
    if plan.bulk:
        state.drop_rows()
    edges = np.arange(state.edges_made, state.edges_made + len(new.src), dtype=np.int32)
    removed = np.concatenate([plan.removed, plan.updated]) if plan.reweights else plan.removed
    added = np.concatenate([plan.updated, edges]) if plan.reweights else edges
    delta = Delta(state, removed, afresh)
    for tracker in trackers:
        tracker.before_removal(delta)
    state.unlink(removed, delta.removed.src, delta.removed.dst)
    state.retire(plan.removed)
    for tracker in trackers:
        tracker.after_removal(delta)

    _write(plan, edges)
    state.link(added)
    named = np.concatenate([new.src, new.dst, plan.given, plan.passing])
    if plan.stamps is not None:
        died = _without_edges(state, delta)
    else:
        died = plan.gone[~np.isin(plan.gone, named)] if len(plan.gone) else plan.gone
    born = distinct(named[~state.exists[named]])
    state.finish_batch(born, died)
    delta.finish(added, born, died)
    for tracker in trackers:
        tracker.after_addition(delta)


def _write(plan: Plan, edges: Vertices) -> None:
    state, new = plan.state, plan.new
    fresh = slice(state.edges_made, state.edges_made + len(edges))
    state.src[fresh], state.dst[fresh], state.edges_made = new.src, new.dst, fresh.stop
    state.write_edges(plan.updated, plan.updated_rows)
    state.write_edges(edges, new.columns)
    if len(new.keys):
        state.edge_of_key[new.keys] = edges
    if plan.stamps is not None:
        state.stamps = with_room(state.stamps, state.edges_made)
        state.stamps[fresh] = plan.stamps
    if len(plan.gone):
        state.vertex_log.write(plan.gone, frame_of([], len(plan.gone)))
    state.vertex_log.write(plan.given, plan.given_rows)


def _without_edges(state: LiveState, delta: Delta) -> Vertices:
    """List the ends of the removed edges that now have none."""
    ends = np.concatenate(delta.removed[:2])
    if state.has_rows:
        live = state.any_rows()
        degrees = sum(rows.ends[ends] - rows.starts[ends] for rows in (live.rows(0), live.rows(1)))
        return distinct(ends[degrees == 0])
    used, edges = np.zeros(state.size, bool), state.living_edges()
    used[state.src[edges]] = used[state.dst[edges]] = True
    return np.flatnonzero(state.exists[: state.size] & ~used).astype(np.int32)
