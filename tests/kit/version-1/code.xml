<?xml version="1.0" encoding="UTF-8"?>
<ir version="1">
 <code name="machine" source="corpus/tables/cd-player.md" at="0:0-0">
  <code-variable name="machine" role="state" low="0" high="2" initial="0" at="5:1-15">
   <enumerator name="Empty" at="9:3-8"/>
   <enumerator name="Playing" at="10:3-10"/>
   <enumerator name="Stopped" at="11:3-10"/>
  </code-variable>
  <code-variable name="disc" role="data" low="0" high="1" initial="0" at="17:10-16">
   <enumerator name="absent"/>
   <enumerator name="present" at="17:19-26"/>
  </code-variable>
  <code-variable name="motor" role="data" low="0" high="1" initial="0" at="18:11-14">
   <enumerator name="off"/>
   <enumerator name="on" at="18:17-19"/>
  </code-variable>
  <code-routine name="init" origin="first" number="0" at="5:1-15">
   <code-return value="0"/>
  </code-routine>
  <code-routine name="insert" origin="task" number="1" at="7:19-25">
   <code-comment text="corpus/tables/cd-player.md:9:11: insert in Empty" at="9:11-32"/>
   <code-load to="0" name="machine" at="9:11-32"/>
   <code-constant to="1" value="0" text="Empty" at="9:11-32"/>
   <code-branch op="ne" left="0" right="1" target="1" at="9:11-32"/>
   <code-comment text="Load" at="26:3-7"/>
   <code-constant to="0" value="1" text="present" at="26:26-40"/>
   <code-store from="0" name="disc" at="26:26-40"/>
   <code-comment text="Start" at="24:3-8"/>
   <code-constant to="0" value="1" text="on" at="24:44-54"/>
   <code-store from="0" name="motor" at="24:44-54"/>
   <code-constant to="0" value="1" text="Playing" at="9:11-32"/>
   <code-store from="0" name="machine" at="9:11-32"/>
   <code-return value="1" at="9:11-32"/>
   <code-label name="1"/>
   <code-return value="0"/>
  </code-routine>
  <code-routine name="play" origin="task" number="2" at="7:28-32">
   <code-comment text="corpus/tables/cd-player.md:9:35: play in Empty" at="9:35-36"/>
   <code-load to="0" name="machine" at="9:35-36"/>
   <code-constant to="1" value="0" text="Empty" at="9:35-36"/>
   <code-branch op="ne" left="0" right="1" target="3" at="9:35-36"/>
   <code-return value="1" at="9:35-36"/>
   <code-label name="3" at="9:35-36"/>
   <code-comment text="corpus/tables/cd-player.md:10:17: play in Playing" at="10:17-18"/>
   <code-load to="0" name="machine" at="10:17-18"/>
   <code-constant to="1" value="1" text="Playing" at="10:17-18"/>
   <code-branch op="ne" left="0" right="1" target="4" at="10:17-18"/>
   <code-return value="1" at="10:17-18"/>
   <code-label name="4" at="10:17-18"/>
   <code-comment text="corpus/tables/cd-player.md:11:17: play in Stopped" at="11:17-32"/>
   <code-load to="0" name="machine" at="11:17-32"/>
   <code-constant to="1" value="2" text="Stopped" at="11:17-32"/>
   <code-branch op="ne" left="0" right="1" target="2" at="11:17-32"/>
   <code-comment text="Start" at="24:3-8"/>
   <code-constant to="0" value="1" text="on" at="24:44-54"/>
   <code-store from="0" name="motor" at="24:44-54"/>
   <code-constant to="0" value="1" text="Playing" at="11:17-32"/>
   <code-store from="0" name="machine" at="11:17-32"/>
   <code-return value="1" at="11:17-32"/>
   <code-label name="2"/>
   <code-return value="0"/>
  </code-routine>
  <code-routine name="stop" origin="task" number="3" at="7:35-39">
   <code-comment text="corpus/tables/cd-player.md:9:39: stop in Empty" at="9:39-40"/>
   <code-load to="0" name="machine" at="9:39-40"/>
   <code-constant to="1" value="0" text="Empty" at="9:39-40"/>
   <code-branch op="ne" left="0" right="1" target="6" at="9:39-40"/>
   <code-return value="1" at="9:39-40"/>
   <code-label name="6" at="9:39-40"/>
   <code-comment text="corpus/tables/cd-player.md:10:21: stop in Playing" at="10:21-37"/>
   <code-load to="0" name="machine" at="10:21-37"/>
   <code-constant to="1" value="1" text="Playing" at="10:21-37"/>
   <code-branch op="ne" left="0" right="1" target="7" at="10:21-37"/>
   <code-comment text="Finish" at="25:3-9"/>
   <code-constant to="0" value="0" text="off" at="25:44-55"/>
   <code-store from="0" name="motor" at="25:44-55"/>
   <code-constant to="0" value="2" text="Stopped" at="10:21-37"/>
   <code-store from="0" name="machine" at="10:21-37"/>
   <code-return value="1" at="10:21-37"/>
   <code-label name="7" at="10:21-37"/>
   <code-comment text="corpus/tables/cd-player.md:11:35: stop in Stopped" at="11:35-36"/>
   <code-load to="0" name="machine" at="11:35-36"/>
   <code-constant to="1" value="2" text="Stopped" at="11:35-36"/>
   <code-branch op="ne" left="0" right="1" target="5" at="11:35-36"/>
   <code-return value="1" at="11:35-36"/>
   <code-label name="5"/>
   <code-return value="0"/>
  </code-routine>
  <code-routine name="eject" origin="task" number="4" at="7:42-47">
   <code-comment text="corpus/tables/cd-player.md:9:43: eject in Empty" at="9:43-44"/>
   <code-load to="0" name="machine" at="9:43-44"/>
   <code-constant to="1" value="0" text="Empty" at="9:43-44"/>
   <code-branch op="ne" left="0" right="1" target="9" at="9:43-44"/>
   <code-return value="1" at="9:43-44"/>
   <code-label name="9" at="9:43-44"/>
   <code-comment text="corpus/tables/cd-player.md:10:40: eject in Playing" at="10:40-54"/>
   <code-load to="0" name="machine" at="10:40-54"/>
   <code-constant to="1" value="1" text="Playing" at="10:40-54"/>
   <code-branch op="ne" left="0" right="1" target="10" at="10:40-54"/>
   <code-comment text="Unload" at="27:3-9"/>
   <code-constant to="0" value="0" text="absent" at="27:29-42"/>
   <code-store from="0" name="disc" at="27:29-42"/>
   <code-constant to="0" value="0" text="Empty" at="10:40-54"/>
   <code-store from="0" name="machine" at="10:40-54"/>
   <code-return value="1" at="10:40-54"/>
   <code-label name="10" at="10:40-54"/>
   <code-comment text="corpus/tables/cd-player.md:11:39: eject in Stopped" at="11:39-53"/>
   <code-load to="0" name="machine" at="11:39-53"/>
   <code-constant to="1" value="2" text="Stopped" at="11:39-53"/>
   <code-branch op="ne" left="0" right="1" target="8" at="11:39-53"/>
   <code-comment text="Unload" at="27:3-9"/>
   <code-constant to="0" value="0" text="absent" at="27:29-42"/>
   <code-store from="0" name="disc" at="27:29-42"/>
   <code-constant to="0" value="0" text="Empty" at="11:39-53"/>
   <code-store from="0" name="machine" at="11:39-53"/>
   <code-return value="1" at="11:39-53"/>
   <code-label name="8"/>
   <code-return value="0"/>
  </code-routine>
 </code>
</ir>
