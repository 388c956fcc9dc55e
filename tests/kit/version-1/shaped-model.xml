<?xml version="1.0" encoding="UTF-8"?>
<ir version="1">
 <model name="starved" shaped-for="promela" bits="32" failed="failed" source="corpus/tables/starved.md" at="0:0-0">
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
  <variable name="failed" type="integer" low="0" high="2" role="internal" at="none">
   <initial at="none">
    <literal-number value="0" at="none"/>
   </initial>
  </variable>
  <variable name="turn" type="integer" low="0" high="2" role="internal" at="none">
   <initial at="none">
    <literal-number value="2" at="none"/>
   </initial>
  </variable>
  <definition name="worker.can move" at="none">
   <binary-expr op="||" at="none">
    <binary-expr op="||" at="none">
     <paren at="none">
      <binary-expr op="&amp;&amp;" at="none">
       <binary-expr op="==" at="none">
        <var-ref name="failed" at="none"/>
        <literal-number value="0" at="none"/>
       </binary-expr>
       <binary-expr op="&amp;&amp;" at="none">
        <binary-expr op="==" at="none">
         <var-ref name="worker.step" at="none"/>
         <literal-number value="0" at="none"/>
        </binary-expr>
        <binary-expr op="==" at="none">
         <var-ref name="worker" at="none"/>
         <enum-value enumeration="worker" name="Ready" at="none"/>
        </binary-expr>
       </binary-expr>
      </binary-expr>
     </paren>
     <paren at="none">
      <binary-expr op="&amp;&amp;" at="none">
       <binary-expr op="==" at="none">
        <var-ref name="failed" at="none"/>
        <literal-number value="0" at="none"/>
       </binary-expr>
       <binary-expr op="&amp;&amp;" at="none">
        <binary-expr op="==" at="none">
         <var-ref name="worker.step" at="none"/>
         <literal-number value="1" at="none"/>
        </binary-expr>
        <binary-expr op="&gt;" at="none">
         <var-ref name="lock" at="none"/>
         <literal-number value="0" at="none"/>
        </binary-expr>
       </binary-expr>
      </binary-expr>
     </paren>
    </binary-expr>
    <binary-expr op="||" at="none">
     <paren at="none">
      <binary-expr op="&amp;&amp;" at="none">
       <binary-expr op="==" at="none">
        <var-ref name="failed" at="none"/>
        <literal-number value="0" at="none"/>
       </binary-expr>
       <binary-expr op="&amp;&amp;" at="none">
        <binary-expr op="==" at="none">
         <var-ref name="worker.step" at="none"/>
         <literal-number value="2" at="none"/>
        </binary-expr>
        <binary-expr op="&gt;" at="none">
         <var-ref name="lock" at="none"/>
         <literal-number value="0" at="none"/>
        </binary-expr>
       </binary-expr>
      </binary-expr>
     </paren>
     <paren at="none">
      <binary-expr op="&amp;&amp;" at="none">
       <binary-expr op="==" at="none">
        <var-ref name="failed" at="none"/>
        <literal-number value="0" at="none"/>
       </binary-expr>
       <binary-expr op="==" at="none">
        <var-ref name="worker.step" at="none"/>
        <literal-number value="3" at="none"/>
       </binary-expr>
      </binary-expr>
     </paren>
    </binary-expr>
   </binary-expr>
  </definition>
  <definition name="clock.can move" at="none">
   <binary-expr op="||" at="none">
    <paren at="none">
     <binary-expr op="&amp;&amp;" at="none">
      <binary-expr op="==" at="none">
       <var-ref name="failed" at="none"/>
       <literal-number value="0" at="none"/>
      </binary-expr>
      <binary-expr op="==" at="none">
       <var-ref name="clock" at="none"/>
       <enum-value enumeration="clock" name="Low" at="none"/>
      </binary-expr>
     </binary-expr>
    </paren>
    <paren at="none">
     <binary-expr op="&amp;&amp;" at="none">
      <binary-expr op="==" at="none">
       <var-ref name="failed" at="none"/>
       <literal-number value="0" at="none"/>
      </binary-expr>
      <binary-expr op="==" at="none">
       <var-ref name="clock" at="none"/>
       <enum-value enumeration="clock" name="High" at="none"/>
      </binary-expr>
     </binary-expr>
    </paren>
   </binary-expr>
  </definition>
  <procedure name="Lock" at="28:3-7">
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
   <assertion kind="range" status="written" name="lock stays in 0..1 in Unlock" generated="true" number="1" at="29:12-19">
    <binary-expr op="&lt;=">
     <binary-expr op="+">
      <var-ref name="lock"/>
      <literal-number value="1"/>
     </binary-expr>
     <literal-number value="1"/>
    </binary-expr>
   </assertion>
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
   <step state="Ready" event="job" expected="true" number="0" at="9:11-29">
    <await>
     <binary-expr op="&amp;&amp;">
      <binary-expr op="==">
       <var-ref name="failed"/>
       <literal-number value="0"/>
      </binary-expr>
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
     </binary-expr>
    </await>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="worker.step"/>
     </lvalue>
     <literal-number value="1"/>
    </assignment-expr>
   </step>
   <step continues="true" number="1" at="28:3-7">
    <action-ref name="Lock"/>
    <await>
     <binary-expr op="&amp;&amp;">
      <binary-expr op="==">
       <var-ref name="failed"/>
       <literal-number value="0"/>
      </binary-expr>
      <binary-expr op="&amp;&amp;">
       <binary-expr op="==">
        <var-ref name="worker.step"/>
        <literal-number value="1"/>
       </binary-expr>
       <binary-expr op="&gt;">
        <var-ref name="lock"/>
        <literal-number value="0"/>
       </binary-expr>
      </binary-expr>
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
   <step continues="true" number="2" at="28:3-7">
    <action-ref name="Lock"/>
    <await>
     <binary-expr op="&amp;&amp;">
      <binary-expr op="==">
       <var-ref name="failed"/>
       <literal-number value="0"/>
      </binary-expr>
      <binary-expr op="&amp;&amp;">
       <binary-expr op="==">
        <var-ref name="worker.step"/>
        <literal-number value="2"/>
       </binary-expr>
       <binary-expr op="&gt;">
        <var-ref name="lock"/>
        <literal-number value="0"/>
       </binary-expr>
      </binary-expr>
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
   <step continues="true" number="3" at="29:3-9">
    <action-ref name="Unlock"/>
    <await>
     <binary-expr op="&amp;&amp;">
      <binary-expr op="==">
       <var-ref name="failed"/>
       <literal-number value="0"/>
      </binary-expr>
      <binary-expr op="==">
       <var-ref name="worker.step"/>
       <literal-number value="3"/>
      </binary-expr>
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
   <epilogue for-formulas="true" at="none">
    <branch at="none">
     <binary-expr op="==" at="none">
      <var-ref name="turn" at="none"/>
      <literal-number value="2" at="none"/>
     </binary-expr>
     <sequence at="none">
      <assignment-expr op="=" at="none">
       <lvalue at="none">
        <var-set name="turn" at="none"/>
       </lvalue>
       <literal-number value="0" at="none"/>
      </assignment-expr>
     </sequence>
    </branch>
    <branch at="none">
     <binary-expr op="==" at="none">
      <var-ref name="turn" at="none"/>
      <literal-number value="0" at="none"/>
     </binary-expr>
     <sequence at="none">
      <assignment-expr op="=" at="none">
       <lvalue at="none">
        <var-set name="turn" at="none"/>
       </lvalue>
       <literal-number value="1" at="none"/>
      </assignment-expr>
     </sequence>
    </branch>
    <branch at="none">
     <binary-expr op="&amp;&amp;" at="none">
      <binary-expr op="==" at="none">
       <var-ref name="turn" at="none"/>
       <literal-number value="1" at="none"/>
      </binary-expr>
      <unary-expr op="!" at="none">
       <var-ref name="clock.can move" at="none"/>
      </unary-expr>
     </binary-expr>
     <sequence at="none">
      <assignment-expr op="=" at="none">
       <lvalue at="none">
        <var-set name="turn" at="none"/>
       </lvalue>
       <literal-number value="2" at="none"/>
      </assignment-expr>
     </sequence>
    </branch>
   </epilogue>
  </process>
  <process name="clock" at="11:1-17">
   <step state="Low" event="tick" next="High" expected="true" number="4" at="15:9-15">
    <await>
     <binary-expr op="&amp;&amp;">
      <binary-expr op="==">
       <var-ref name="failed"/>
       <literal-number value="0"/>
      </binary-expr>
      <binary-expr op="==">
       <var-ref name="clock"/>
       <enum-value enumeration="clock" name="Low"/>
      </binary-expr>
     </binary-expr>
    </await>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="clock"/>
     </lvalue>
     <enum-value enumeration="clock" name="High"/>
    </assignment-expr>
   </step>
   <step state="High" event="tick" next="Low" expected="true" number="5" at="16:10-15">
    <await>
     <binary-expr op="&amp;&amp;">
      <binary-expr op="==">
       <var-ref name="failed"/>
       <literal-number value="0"/>
      </binary-expr>
      <binary-expr op="==">
       <var-ref name="clock"/>
       <enum-value enumeration="clock" name="High"/>
      </binary-expr>
     </binary-expr>
    </await>
    <assignment-expr op="=">
     <lvalue>
      <var-set name="clock"/>
     </lvalue>
     <enum-value enumeration="clock" name="Low"/>
    </assignment-expr>
   </step>
   <epilogue for-formulas="true" at="none">
    <branch at="none">
     <binary-expr op="==" at="none">
      <var-ref name="turn" at="none"/>
      <literal-number value="2" at="none"/>
     </binary-expr>
     <sequence at="none">
      <assignment-expr op="=" at="none">
       <lvalue at="none">
        <var-set name="turn" at="none"/>
       </lvalue>
       <literal-number value="0" at="none"/>
      </assignment-expr>
     </sequence>
    </branch>
    <branch at="none">
     <binary-expr op="&amp;&amp;" at="none">
      <binary-expr op="==" at="none">
       <var-ref name="turn" at="none"/>
       <literal-number value="0" at="none"/>
      </binary-expr>
      <unary-expr op="!" at="none">
       <var-ref name="worker.can move" at="none"/>
      </unary-expr>
     </binary-expr>
     <sequence at="none">
      <assignment-expr op="=" at="none">
       <lvalue at="none">
        <var-set name="turn" at="none"/>
       </lvalue>
       <literal-number value="1" at="none"/>
      </assignment-expr>
     </sequence>
    </branch>
    <branch at="none">
     <binary-expr op="==" at="none">
      <var-ref name="turn" at="none"/>
      <literal-number value="1" at="none"/>
     </binary-expr>
     <sequence at="none">
      <assignment-expr op="=" at="none">
       <lvalue at="none">
        <var-set name="turn" at="none"/>
       </lvalue>
       <literal-number value="2" at="none"/>
      </assignment-expr>
     </sequence>
    </branch>
   </epilogue>
  </process>
  <assertion kind="stuck" status="written" name="worker is never stuck" form="stuck" process="worker" message="after this run, worker can never move again" number="2" at="5:1-18">
   <binary-expr op="&amp;&amp;">
    <binary-expr op="==">
     <var-ref name="failed"/>
     <literal-number value="0"/>
    </binary-expr>
    <binary-expr op="!=">
     <var-ref name="worker.step"/>
     <literal-number value="0"/>
    </binary-expr>
   </binary-expr>
  </assertion>
  <assertion kind="ctl" status="written" name="the lock can always come free" form="ctl" expect="fails" reason="SPIN has no CTL" number="4" at="36:35-49">
   <literal-boolean value="true"/>
  </assertion>
  <assertion kind="ltl" status="written" name="the clock runs on" form="ltl" number="3" at="35:23-41">
   <binary-expr op="==&gt;">
    <paren>
     <temporal-expr op="G">
      <temporal-expr op="F">
       <paren>
        <binary-expr op="==">
         <var-ref name="turn"/>
         <literal-number value="2"/>
        </binary-expr>
       </paren>
      </temporal-expr>
     </temporal-expr>
    </paren>
    <paren>
     <temporal-expr op="G">
      <temporal-expr op="F">
       <paren>
        <binary-expr op="||">
         <binary-expr op="!=">
          <var-ref name="failed"/>
          <literal-number value="0"/>
         </binary-expr>
         <binary-expr op="==">
          <var-ref name="clock"/>
          <enum-value enumeration="clock" name="High"/>
         </binary-expr>
        </binary-expr>
       </paren>
      </temporal-expr>
     </temporal-expr>
    </paren>
   </binary-expr>
  </assertion>
 </model>
</ir>
