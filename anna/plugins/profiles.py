"""Built-in profiles (named sets of settings) for a laptop, a GPU, a rented GPU and an overnight run."""

from typing import Any

import anna

_STAGE_3_LAYOUT = {
    "MAX_STEPS": 800,
    "SPAWN_X": 5,
    "SPAWN_Y": 2.5,
    "SPAWN_Z": 15,
    "TARGET_RADIUS_MIN": 4,
    "TARGET_RADIUS_MAX": 10,
    "TARGET_Y": 2,
}

# Maps the environment variables of the game Odisea's launch scripts to settings. On a clash, the later wins.
VARIABLES: dict[str, Any] = {
    "CPU_THREADS": "cpu_threads",
    "NUM_ENVS": "num_envs",
    "NUM_ENVS_STAGE3": "stages.3.num_envs",
    **{f"SCENE_STAGE{number}": f"stages.{number}.scene" for number in (1, 2, 3)},
    **{f"STAGE{number}_STEPS": f"stages.{number}.timesteps" for number in (1, 2, 3)},
    **{f"STAGE3_{name}": f"stages.3.environment.ANNA_RL_{name}" for name in _STAGE_3_LAYOUT},
    "BATCH_SIZE": "ppo.batch_size",
    "N_STEPS": "ppo.n_steps",
    "N_EPOCHS": "ppo.n_epochs",
    "LR": "ppo.learning_rate",
    "ENT_COEF": "ppo.ent_coef",
    "GAMMA": "ppo.gamma",
    "GAE_LAMBDA": "ppo.gae_lambda",
    "CLIP_RANGE": "ppo.clip_range",
    "MODEL_OUT": "model_out",
    "RUN_DIR": "run_dir",
    "CHECKPOINT_EVERY": "checkpoint_every",
    "RESUME_MODE": "resume",
    "RESUME_FROM": "init_model",
    "ANNA_NEW_RUN": {"1": {"resume": "never"}},
    "CUDA_VISIBLE_DEVICES": "environment.CUDA_VISIBLE_DEVICES",
    "FPS_SCENE": "probe_scene",
    "FPS_MIN": "min_sps",
    "SKIP_FPS_PROBE": {"1": {"min_sps": 0}},
}

_THREE_STAGES = [
    {"scene": "TestScene_RL", "timesteps": 150_000},
    {"scene": "TestScene_RL_2", "timesteps": 650_000},
    {
        "scene": "TestScene_RL_BaseTerrace",
        "timesteps": 700_000,
        "environment": {f"ANNA_RL_{name}": value for name, value in _STAGE_3_LAYOUT.items()},
    },
]

_LEAN_GAMES = {
    "ODISEA_DISABLE_FAKE_SHADOW": 1,
    "ODISEA_DISABLE_SHADER_WARMUP": 1,
    "ODISEA_DISABLE_SHADER_WARMUP_IN_RL": 1,
    "ODISEA_DISABLE_PERFMON_IN_RL": 1,
    "ODISEA_QUIET_PERFMON": 1,
    "ANNA_RL_DISABLE_QODOT": 1,
    "ANNA_RL_MAX_STEPS": 1200,
    "ANNA_RL_TIME_PENALTY": -0.03,
}

_CUDA = {
    "device": "cuda",
    "cuda_tf32": True,
    "cudnn_benchmark": True,
    "torch_matmul_precision": "high",
    "num_envs": 8,
    "stages.3.num_envs": 2,
    "ppo.batch_size": 8192,
    "resume": "auto",
    "environment": {"__NV_PRIME_RENDER_OFFLOAD": 1, "__GLX_VENDOR_LIBRARY_NAME": "nvidia"},
}

_BIG_RUN = {
    "stages": _THREE_STAGES,
    "environment": _LEAN_GAMES,
    "model_out": "agents/models/anna_cuda_big_{run}.zip",
    "ppo": {
        "net_arch": [2048, 2048, 1024, 512],
        "activation": "relu",
        "rollout": 32_768,  # a total, since anna's own simulator runs too many agents for a fixed n_steps
        "n_epochs": 10,
        "learning_rate": 2.5e-4,
        "ent_coef": 0.015,
        "gamma": 0.995,
        "gae_lambda": 0.98,
    },
}

_PATIENT = {
    "godot.ready_timeout_sec": 240,
    "godot.connect_max_retries": 3,
    "godot.prefer_server": True,
    "godot.server_fallback": True,
}


@anna.hookimpl
def anna_profiles() -> list[anna.ProfileSpec]:
    return [
        anna.ProfileSpec(
            name="laptop",
            summary="Two threads at a low priority, so that the machine stays usable.",
            settings={"cpu_threads": 2, "niceness": 10},
        ),
        anna.ProfileSpec(
            name="cuda",
            summary="The big three-stage run, on a GPU.",
            settings=_CUDA,
            recommends=_BIG_RUN,
            variables=VARIABLES,
        ),
        anna.ProfileSpec(
            name="vast",
            summary="The same as cuda, for a rented machine: patient at start-up, with the server build.",
            settings=_CUDA | _PATIENT,
            recommends=_BIG_RUN,
            variables=VARIABLES,
        ),
        anna.ProfileSpec(
            name="overnight",
            summary="A dated folder, a speed check, eight hours at most, and a restart after a failure.",
            settings={
                "runs_dir": "agents/runs/overnight",
                "latest_link": True,
                "min_sps": 1500,
                "max_hours": 8,
                "retries": 5,
                "godot.ready_timeout_sec": 240,
            },
            recommends={
                "stages": _THREE_STAGES,
                "environment": _LEAN_GAMES,
                "model_out": "agents/models/anna_overnight_{run}.zip",
                "harness.output_prefix": "agents/models/anna_overnight_{run}",
            },
            variables=VARIABLES,
        ),
    ]
