byte tile[10] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 };
byte gap;

inline slide(from) {
  tile[gap] = tile[from]; gap = from; tile[gap] = 0;
  assert(!(gap == 0 && tile[1] == 1 && tile[2] == 2 && tile[3] == 3 && tile[4] == 4 && tile[5] == 5 && tile[6] == 6 &&
           tile[7] == 7 && tile[8] == 9))
}

active proctype tray() {
  do
  :: d_step { gap % 5 > 0 -> slide(gap - 1) }
  :: d_step { gap % 5 < 4 -> slide(gap + 1) }
  :: d_step { slide((gap + 5) % 10) }
  od
}
