#define N 7
#define out link[(_pid + 1) % N]
#define pass d_step { link[_pid] > id && out == 0 -> out = link[_pid]; link[_pid] = 0 }
#define drop d_step { link[_pid] > 0 && link[_pid] < id -> link[_pid] = 0 }
byte link[N], turn;
bit taken[N];

active [N] proctype node() {
  byte id;
  if
  :: d_step { turn == _pid && !taken[0] -> id = 1; taken[0] = 1; turn++ }
  :: d_step { turn == _pid && !taken[1] -> id = 2; taken[1] = 1; turn++ }
  :: d_step { turn == _pid && !taken[2] -> id = 3; taken[2] = 1; turn++ }
  :: d_step { turn == _pid && !taken[3] -> id = 4; taken[3] = 1; turn++ }
  :: d_step { turn == _pid && !taken[4] -> id = 5; taken[4] = 1; turn++ }
  :: d_step { turn == _pid && !taken[5] -> id = 6; taken[5] = 1; turn++ }
  :: d_step { turn == _pid && !taken[6] -> id = 7; taken[6] = 1; turn++ }
  fi;
end_asleep:
  if
  :: d_step { turn == N && out == 0 -> out = id }
  :: pass; goto end_beaten
  fi;
end_candidate:
  do
  :: pass; goto end_beaten
  :: drop
  :: d_step { link[_pid] == id -> assert(id == N); link[_pid] = 0 }; goto end_leader
  od;
end_beaten:
  do
  :: pass
  :: drop
  od;
end_leader:
  do
  :: drop
  od
}
