#define CLIENTS 5
mtype = { one_page, two_pages, queued, refused, page, sheet };
chan jobs = [3] of { mtype, byte };
chan answers[CLIENTS] = [1] of { mtype };
chan feed = [2] of { mtype };

active [CLIENTS] proctype client() {
  chan answer = answers[_pid];
  xr answer;
  do
  :: if
     :: skip; jobs!one_page, _pid
     :: skip; jobs!two_pages, _pid
     fi;
     answer?_
  od
}

active proctype spooler() {
  byte paper = 3, from;
  xr jobs;
  xs feed;
  do
  :: jobs?one_page, from ->
     if
     :: paper >= 1 -> atomic { feed!page; paper-- }; atomic { answers[from]!queued; from = 0 }
     :: else -> atomic { answers[from]!refused; from = 0 }
     fi
  :: jobs?two_pages, from ->
     if
     :: paper >= 2 -> atomic { feed!sheet; paper = paper - 2 }; atomic { answers[from]!queued; from = 0 }
     :: else -> atomic { answers[from]!refused; from = 0 }
     fi
  :: paper < 3 -> paper = 3
  od
}

active proctype printer() {
  xr feed;
  do
  :: feed?_
  od
}
