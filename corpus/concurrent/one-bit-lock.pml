#define N 5
bit flag[N];
bit inside;

active [N] proctype task() {
  byte at;
away:
  skip;
lower:
  if :: d_step { flag[_pid] = 0; at = 0 } fi;
  do
  :: at < _pid && flag[at] == 0 -> at++
  :: at < _pid && flag[at] == 1 -> goto lower
  :: at == _pid -> d_step { flag[_pid] = 1; at = 0 }; break
  od;
  do
  :: at < _pid && flag[at] == 0 -> at++
  :: at < _pid && flag[at] == 1 -> goto lower
  :: at == _pid -> at++; break
  od;
  do
  :: at < N && flag[at] == 0 -> at++
  :: at == N -> d_step { assert(!inside); inside = 1; at = 0 }; break
  od;
  skip;
  d_step { inside = 0; flag[_pid] = 0 };
  goto away
}
