"""Score every checkpoint on every registered benchmark with nobody watching."""

import json
from collections.abc import Iterable
from itertools import product

import dagster as dg

from motionatlas_dagster.assets.partitions import BENCHMARKS, CHECKPOINTS, RECIPES, pair_key
from motionatlas_dagster.bench.catalog import registered
from motionatlas_dagster.context import Run
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.resources.instance import UNDER_WAY
from motionatlas_dagster.training.gains import is_current
from motionatlas_dagster.training.watch import survey
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import is_key


def new_checkpoints(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Scores each whole checkpoint in the workspace's folder, and again whenever its weights change.

    It can spend money: each score calls the judge, which may be a paid model. With no benchmark registered it is idle.
    """
    workspace = Workspace.from_environment()
    found, benchmarks = survey(workspace), registered(workspace)
    # The count makes a new run key even where a checkpoint is put back to weights that it had before.
    asked: dict[str, tuple[str, int]] = json.loads(context.cursor or "{}")
    requests = []
    for (checkpoint, weights), benchmark in product(found.ready.items(), benchmarks):
        pair = pair_key(checkpoint, benchmark)
        last, count = asked.get(pair, ("", 0))
        if last != weights:
            asked[str(pair)] = weights, count + 1
            requests.append(dg.RunRequest(run_key=f"{pair}|{weights}|{count}", partition_key=pair))
    wanted = {CHECKPOINTS: found.ready, BENCHMARKS: benchmarks, RECIPES: filter(is_key, workspace.settings().recipes)}
    additions = [of.build_add_request(keys) for of in wanted if (keys := _unknown(context.instance, of, wanted[of]))]
    notes = [f"{name}: {reason}." for name, reason in found.waiting.items()]
    notes += [] if benchmarks else ["No benchmark is registered under [benchmarks] in motionatlas.toml."]
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else " ".join(notes) or "No new checkpoint.",
        dynamic_partitions_requests=additions,
        cursor=json.dumps(asked),
    )


def missing_scores(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    """Fills the pairs whose score is missing, incomplete, or of another judge, prompt, setting or set of questions.

    It can spend money, every hour: each score calls the judge, which may be a paid model.
    """
    workspace = Workspace.from_environment()
    checkpoints, benchmarks = list(survey(workspace).ready), registered(workspace)
    for partitions, keys in ((CHECKPOINTS, checkpoints), (BENCHMARKS, benchmarks)):
        context.instance.add_dynamic_partitions(str(partitions.name), keys)
    busy = context.instance.get_runs(UNDER_WAY)
    running, requests = {run.tags.get("dagster/partition") for run in busy}, []
    with Run(workspace) as run:
        for checkpoint, benchmark in product(checkpoints, benchmarks):
            pair = pair_key(checkpoint, benchmark)
            try:
                if pair not in running and not is_current(run, checkpoint, benchmark):
                    requests.append(dg.RunRequest(run_key=str(pair), partition_key=pair))
            except MotionAtlasError as error:
                context.log.warning(f"{checkpoint} cannot be scored on {benchmark}: {error}")
    return requests or dg.SkipReason("No score is missing or out of date.")


def _unknown(instance: dg.DagsterInstance, of: dg.DynamicPartitionsDefinition, keys: Iterable[str]) -> list[str]:
    return sorted(set(keys) - set(of.get_partition_keys(dynamic_partitions_store=instance)))
