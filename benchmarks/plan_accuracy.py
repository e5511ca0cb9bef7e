"""A plan made after a pilot, against the run that follows: python -m benchmarks.plan_accuracy [--pilot N]"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.paid_runs import PRICE, Home, simulated
from motionatlas_dagster.scenes.suite import FIRST_REPORT_SEED, write_scenes
from tests.server import Server


def measure(folder: Path, provider: str, scenes: int, pilot: int, first_seed: int) -> dict[str, Any]:
    records = write_scenes(folder / "scenes", range(first_seed, first_seed + scenes))
    with Server(simulated, keep=False) as server:
        # The port is left out of the replies' keys, so that the simulated replies are the same in every run.
        models = {"remote": {"simulated": {"key_by_url": False}}}
        home = Home(folder / "home").set_up(records, server.model(provider), models=models)
        blind = home.command("plan")
        home.command("run", "--pilot", str(pilot))
        calls, tokens = server.calls, server.tokens.copy()
        planned = home.command("plan")
        assert server.calls == calls
        home.command("run")
        used = server.tokens - tokens
        plain = used["input"] - used["cache_read"] - used["cache_write"]
        usd = (plain + 1.25 * used["cache_write"]) * PRICE["input"] + used["cache_read"] * PRICE["cache_read"]
        real = {
            "calls": server.calls - calls,
            "input_tokens": used["input"],
            "output_tokens": used["output"],
            "usd": (usd + used["output"] * PRICE["output"]) / 1e6,
        }
        whole = {"calls": server.calls, "input_tokens": server.tokens["input"]}
        return {
            "provider": provider,
            "after the pilot": {name: _against(planned[name], value) for name, value in real.items()},
            "calls_margin": planned["calls_margin"],
            "with no pilot": {name: _against(blind[name], value) for name, value in whole.items()},
            "left to do afterwards": home.command("plan")["computed"],
        }


def _against(planned: float, real: float) -> str:
    return f"planned {planned:.7g}, real {real:.7g}: {planned / real - 1:+.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", choices=["openai", "anthropic"], default="openai")
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--pilot", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=FIRST_REPORT_SEED)
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder), **vars(parser.parse_args())), indent=2))


if __name__ == "__main__":
    main()
