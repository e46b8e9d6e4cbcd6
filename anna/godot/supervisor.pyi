from anna.core.system.supervisor import *  # noqa: F403
