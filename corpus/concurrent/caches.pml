mtype = { free, read, exclusive };
mtype bus = free;
byte sharers, memory = 1, latest = 1;
bit dirty;

active [8] proctype cache() {
  byte copy;
#define give_up assert(copy == latest); copy = 0; sharers--
invalid:
  if
  :: goto wants_read
  :: goto wants_write
  fi;
shared:
  if
  :: goto upgrading
  :: d_step { give_up }; goto invalid
  :: d_step { bus == exclusive -> give_up }; goto invalid
  fi;
upgrading:
  if
  :: d_step { bus == exclusive -> give_up }; goto wants_write
  :: d_step { bus == free -> bus = exclusive; give_up }; goto writing
  fi;
wants_read:
  if :: d_step { bus == free -> bus = read } fi;
  d_step { !dirty -> copy = memory; sharers++; bus = free };
  goto shared;
wants_write:
  if :: d_step { bus == free -> bus = exclusive } fi;
writing:
  if :: d_step { !dirty && sharers == 0 -> copy = memory; dirty = 1; bus = free } fi;
  do
  :: d_step { assert(copy == latest); latest = latest % 3 + 1; copy = latest }
  :: d_step { bus != free -> memory = copy; dirty = 0; sharers++ }; goto shared
  od
}
