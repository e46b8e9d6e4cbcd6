"""What the twin remembers of a pilot (anna's stock character) from one tick to the next."""

import warp as wp

from anna.nav.twin.kernels.solids import Room, World


@wp.struct
class Pilot:
    feet: wp.vec3
    velocity: wp.vec3  # the pilot's own horizontal velocity; only in a side view do walls stop it
    fall_speed: float
    grounded: bool
    hazard: bool
    is_jumping: bool  # it has held the jump since it took off
    air_jumps: int  # how many are left
    clock: int  # the tick of the platforms' cycles
    carrier: int  # what it stands on, as in `Contact`
    trigger: int  # the trigger that the pilot is inside, from 1
    set_off: int  # the trigger that the pilot entered in the last tick
    room: Room  # known empty space, which saves most ticks a collision query
    cramped: int  # ticks until the pilot next searches for an empty `room`


@wp.func
def standing(world: wp.ref[World], feet: wp.vec3, clock: int) -> Pilot:
    pilot = Pilot()
    pilot.feet = feet
    pilot.grounded = True
    pilot.air_jumps = world.air_jumps
    pilot.clock = clock
    return pilot
