<?xml version="1.0" encoding="UTF-8"?>
<ir version="1">
 <tables name="starved" source="corpus/tables/starved.md" at="0:0-0">
  <machine name="worker" states="down" at="5:1-18">
   <state name="Ready" at="9:3-8"/>
   <event name="job" at="7:19-22"/>
   <cell state="Ready" event="job" kind="lines" text="Lock, Lock, Unlock" at="9:11-29">
    <cell-line>
     <action-ref name="Lock"/>
     <action-ref name="Lock"/>
     <action-ref name="Unlock"/>
    </cell-line>
   </cell>
  </machine>
  <machine name="clock" states="down" at="11:1-17">
   <state name="Low" at="15:3-6"/>
   <state name="High" at="16:3-7"/>
   <event name="tick" at="13:19-23"/>
   <cell state="Low" event="tick" kind="lines" text="→ High" at="15:9-15">
    <cell-line next="High"/>
   </cell>
   <cell state="High" event="tick" kind="lines" text="→ Low" at="16:10-15">
    <cell-line next="Low"/>
   </cell>
  </machine>
  <declaration name="lock" low="0" high="1" at="22:3-7">
   <initial at="22:17-18">
    <literal-number value="1"/>
   </initial>
  </declaration>
  <action name="Lock" at="28:3-7">
   <effect text="P(lock)" at="28:10-17">
    <acquire>
     <var-ref name="lock"/>
    </acquire>
   </effect>
  </action>
  <action name="Unlock" at="29:3-9">
   <effect text="V(lock)" at="29:12-19">
    <release>
     <var-ref name="lock"/>
    </release>
   </effect>
  </action>
  <assertion kind="ltl" status="written" form="ltl" name="the clock runs on" text="[] &lt;&gt; clock = High" at="35:23-41">
   <temporal-expr op="G">
    <temporal-expr op="F">
     <binary-expr op="==">
      <var-ref name="clock"/>
      <var-ref name="High"/>
     </binary-expr>
    </temporal-expr>
   </temporal-expr>
  </assertion>
  <assertion kind="ctl" status="written" form="ctl" name="the lock can always come free" text="AG EF lock = 1" expect="fails" at="36:35-49">
   <temporal-expr op="AG">
    <temporal-expr op="EF">
     <binary-expr op="==">
      <var-ref name="lock"/>
      <literal-number value="1"/>
     </binary-expr>
    </temporal-expr>
   </temporal-expr>
  </assertion>
 </tables>
</ir>
