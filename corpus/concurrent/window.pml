#define NUMBERS 6
#define NONE 6
byte frame[3] = NONE, ack[2] = NONE, frames, acks;
bit payload[3], data[NUMBERS];

inline next_frame() {
  frame[0] = frame[1]; frame[1] = frame[2]; frame[2] = NONE;
  payload[0] = payload[1]; payload[1] = payload[2]; payload[2] = 0;
  frames--
}

active proctype sender() {
  byte base, loaded, sent;
#define acked ((ack[0] + NUMBERS - base) % NUMBERS)
  do
  :: d_step { loaded < 4 -> data[(base + loaded) % NUMBERS] = 0; loaded++ }
  :: d_step { loaded < 4 -> data[(base + loaded) % NUMBERS] = 1; loaded++ }
  :: d_step { sent < loaded && frames < 3 ->
       frame[frames] = (base + sent) % NUMBERS; payload[frames] = data[(base + sent) % NUMBERS]; frames++; sent++ }
  :: d_step { sent > 0 -> sent = 0 }
  :: d_step { acks > 0 ->
       sent = (sent > acked -> sent - acked : 0); loaded = loaded - acked; base = ack[0];
       ack[0] = ack[1]; ack[1] = NONE; acks-- }
  od
}

active proctype receiver() {
  byte expected;
  do
  :: d_step { frame[0] == expected -> assert(payload[0] == data[expected]); expected = (expected + 1) % NUMBERS; next_frame() }
  :: d_step { frames > 0 && frame[0] != expected -> next_frame() }
  :: d_step { acks < 2 -> ack[acks] = expected; acks++ }
  od
}

active proctype links() {
  do
  :: d_step { frames > 0 -> frames--; frame[frames] = NONE; payload[frames] = 0 }
  :: d_step { acks > 0 -> acks--; ack[acks] = NONE }
  od
}
