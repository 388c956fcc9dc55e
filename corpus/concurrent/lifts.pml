#define FLOORS 6
bit called[FLOORS];

active [2] proctype car() {
  bit wanted[FLOORS];
  byte floor = _pid * (FLOORS - 1);
  bit down;
#define due (called[floor] || wanted[floor])
#define at_end (floor == (down -> 0 : FLOORS - 1))
  do
  :: d_step { due -> called[floor] = 0; wanted[floor] = 0 };
     do
     :: d_step { !wanted[FLOORS - 1] -> wanted[FLOORS - 1] = 1 }
     :: d_step { !wanted[0] -> wanted[0] = 1 }
     :: d_step { !wanted[3] -> wanted[3] = 1 }
     :: break
     od
  :: !due && !at_end -> d_step { floor = floor + 1 - 2 * down; assert(floor < FLOORS) }
  :: d_step { at_end -> down = !down }
  od
}

active proctype hall() {
  do
  :: d_step { !called[0] -> called[0] = 1 }
  :: d_step { !called[1] -> called[1] = 1 }
  :: d_step { !called[2] -> called[2] = 1 }
  :: d_step { !called[3] -> called[3] = 1 }
  :: d_step { !called[4] -> called[4] = 1 }
  :: d_step { !called[5] -> called[5] = 1 }
  od
}
