<?xml version="1.0" encoding="UTF-8"?>
<ir version="1">
 <model name="starved" source="corpus/tables/starved.md" at="0:0-0">
  <enumeration name="worker" at="5:1-18">
   <enumerator name="Ready" at="9:3-8"/>
  </enumeration>
  <enumeration name="clock" at="11:1-17">
   <enumerator name="Low" at="15:3-6"/>
   <enumerator name="High" at="16:3-7"/>
  </enumeration>
  <variable name="worker" type="enumeration" enumeration="worker" role="state" every-value="true" at="5:1-18">
   <initial>
    <enum-value enumeration="worker" name="Ready"/>
   </initial>
  </variable>
  <variable name="clock" type="enumeration" enumeration="clock" role="state" every-value="true" at="11:1-17">
   <initial>
    <enum-value enumeration="clock" name="Low"/>
   </initial>
  </variable>
  <variable name="lock" type="integer" low="0" high="1" every-value="true" at="22:3-7">
   <initial>
    <literal-number value="1"/>
   </initial>
  </variable>
  <variable name="worker.step" type="integer" low="0" high="3" role="internal" at="5:1-18">
   <initial>
    <literal-number value="0"/>
   </initial>
  </variable>
  <procedure name="Lock" at="28:3-7">
   <await at="28:10-17">
    <binary-expr op="&gt;">
     <var-ref name="lock"/>
     <literal-number value="0"/>
    </binary-expr>
   </await>
   <assignment-expr op="=" at="28:10-17">
    <lvalue>
     <var-set name="lock"/>
    </lvalue>
    <binary-expr op="-">
     <var-ref name="lock"/>
     <literal-number value="1"/>
    </binary-expr>
   </assignment-expr>
  </procedure>
  <procedure name="Unlock" at="29:3-9">
   <assignment-expr op="=" at="29:12-19">
    <lvalue>
     <var-set name="lock"/>
    </lvalue>
    <binary-expr op="+">
     <var-ref name="lock"/>
     <literal-number value="1"/>
    </binary-expr>
   </assignment-expr>
  </procedure>
  <process name="worker" at="5:1-18">
   <step state="Ready" event="job" expected="true" at="9:11-29">
    <await>
     <binary-expr op="&amp;&amp;">
      <binary-expr op="==">
       <var-ref name="worker.step"/>
       <literal-number value="0"/>
      </binary-expr>
      <binary-expr op="==">
       <var-ref name="worker"/>
       <enum-value enumeration="worker" name="Ready"/>
      </binary-expr>
     </binary-expr>
    </await>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="worker.step"/>
     </lvalue>
     <literal-number value="1"/>
    </assignment-expr>
   </step>
   <step continues="true" at="28:3-7">
    <action-ref name="Lock"/>
    <await at="5:1-18">
     <binary-expr op="==">
      <var-ref name="worker.step"/>
      <literal-number value="1"/>
     </binary-expr>
    </await>
    <invoke name="Lock"/>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="worker.step"/>
     </lvalue>
     <literal-number value="2"/>
    </assignment-expr>
   </step>
   <step continues="true" at="28:3-7">
    <action-ref name="Lock"/>
    <await at="5:1-18">
     <binary-expr op="==">
      <var-ref name="worker.step"/>
      <literal-number value="2"/>
     </binary-expr>
    </await>
    <invoke name="Lock"/>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="worker.step"/>
     </lvalue>
     <literal-number value="3"/>
    </assignment-expr>
   </step>
   <step continues="true" at="29:3-9">
    <action-ref name="Unlock"/>
    <await at="5:1-18">
     <binary-expr op="==">
      <var-ref name="worker.step"/>
      <literal-number value="3"/>
     </binary-expr>
    </await>
    <invoke name="Unlock"/>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="worker.step"/>
     </lvalue>
     <literal-number value="0"/>
    </assignment-expr>
   </step>
  </process>
  <process name="clock" at="11:1-17">
   <step state="Low" event="tick" next="High" expected="true" at="15:9-15">
    <await>
     <binary-expr op="==">
      <var-ref name="clock"/>
      <enum-value enumeration="clock" name="Low"/>
     </binary-expr>
    </await>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="clock"/>
     </lvalue>
     <enum-value enumeration="clock" name="High"/>
    </assignment-expr>
   </step>
   <step state="High" event="tick" next="Low" expected="true" at="16:10-15">
    <await>
     <binary-expr op="==">
      <var-ref name="clock"/>
      <enum-value enumeration="clock" name="High"/>
     </binary-expr>
    </await>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="clock"/>
     </lvalue>
     <enum-value enumeration="clock" name="Low"/>
    </assignment-expr>
   </step>
  </process>
  <assertion kind="stuck" status="written" name="worker is never stuck" form="stuck" process="worker" message="after this run, worker can never move again" at="5:1-18">
   <binary-expr op="!=">
    <var-ref name="worker.step"/>
    <literal-number value="0"/>
   </binary-expr>
  </assertion>
  <assertion kind="ltl" status="written" name="the clock runs on" form="ltl" at="35:23-41">
   <temporal-expr op="G">
    <temporal-expr op="F">
     <binary-expr op="==">
      <var-ref name="clock"/>
      <enum-value enumeration="clock" name="High"/>
     </binary-expr>
    </temporal-expr>
   </temporal-expr>
  </assertion>
  <assertion kind="ctl" status="written" name="the lock can always come free" form="ctl" expect="fails" at="36:35-49">
   <temporal-expr op="AG">
    <temporal-expr op="EF">
     <binary-expr op="==">
      <var-ref name="lock"/>
      <literal-number value="1"/>
     </binary-expr>
    </temporal-expr>
   </temporal-expr>
  </assertion>
 </model>
</ir>
