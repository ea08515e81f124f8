"""The release's scan for a fault of the assembler, on listings in the form of `nvdisasm`'s."""

import pytest

from tools.scan_kernels import repeated_updates

UPDATE = "UIADD3 UR4, UR4, UR5, URZ"
JUMP = "@P0 BRA `(.L_x_1)", ".L_x_1:"
CALLS = "CALL.REL.NOINC `($__remainder)", "CALL.REL.NOINC `($__shuffle)"
RETURN = "RET.REL.NODEC R6 `(kernel)"


def faults(*lines):
    listing = "\n".join(
        line if line.endswith(":") else f"  /*{place:04x}*/  {line} ;"
        for place, line in enumerate(lines)
    )
    return [fault.partition(": ")[2] for fault in repeated_updates(listing)]


@pytest.mark.parametrize("start", [JUMP, (*CALLS, "$__shuffle:")])
def test_an_update_before_the_lanes_rejoin_is_a_fault(start):
    assert faults(*start, UPDATE, "WARPSYNC 0xffffffff") == [UPDATE]


def test_an_update_after_they_rejoin_is_none():
    assert faults(*JUMP, "WARPSYNC 0xffffffff", UPDATE, "BSYNC B0") == []


def test_a_subroutine_does_not_run_on_into_the_next():
    subroutines = "$__remainder:", UPDATE, RETURN, "$__shuffle:", "WARPSYNC R42", RETURN
    assert faults(*CALLS, *JUMP, "EXIT", *subroutines) == []
