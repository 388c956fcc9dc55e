#define N 10
#define first fork[(_pid + _pid / (N - 1)) % N]
#define second fork[(_pid + 1 - _pid / (N - 1)) % N]
bit fork[N] = 1;

active [N] proctype philosopher() {
  do
  :: skip;
     d_step { first > 0 -> first-- };
     d_step { second > 0 -> second-- };
     skip;
     d_step { assert(second == 0); second++ };
     d_step { assert(first == 0); first++ }
  od
}
