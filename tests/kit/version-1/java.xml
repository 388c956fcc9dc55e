<?xml version="1.0" encoding="UTF-8"?>
<ir version="1">
 <java-source-program at="none">
  <java-class-file name="corpus/java/syntax/Specified.java" source="corpus/java/syntax/Specified.java" at="0:0-0">
   <comment kind="line" text=" JML that becomes assertions, and JML that stays a comment." at="1:1-62"/>
   <class name="Specified" visibility="public" at="2:1-37:2">
    <comment kind="block" text="@ spec_public @" at="3:13-32"/>
    <field name="total" visibility="private" at="3:5-43">
     <type name="int" primitive="true" at="3:33-36"/>
    </field>
    <assertion kind="class-invariant" status="written" keyword="private invariant" at="5:9-38">
     <binary-expr op="&gt;=" at="5:27-37">
      <var-ref name="total" at="5:27-32"/>
      <literal-number kind="integer" value="0" at="5:36-37"/>
     </binary-expr>
    </assertion>
    <comment kind="line" text="@ public normal_behavior" at="7:9-31"/>
    <assertion kind="requires" status="written" at="8:11-46">
     <binary-expr op="&amp;&amp;" at="8:20-45">
      <binary-expr op="!=" at="8:20-29">
       <var-ref name="a" at="8:20-21"/>
       <literal-null at="8:25-29"/>
      </binary-expr>
      <binary-expr op="&gt;" at="8:33-45">
       <field-access field="length" at="8:33-41">
        <var-ref name="a" at="8:33-34"/>
       </field-access>
       <literal-number kind="integer" value="0" at="8:44-45"/>
      </binary-expr>
     </binary-expr>
    </assertion>
    <comment kind="line" text="@ assignable total;" at="9:11-28"/>
    <comment kind="line" text=" why" at="10:11-11:43"/>
    <assertion kind="ensures" status="written" at="10:11-11:43">
     <binary-expr op="&amp;&amp;" at="10:19-11:42">
      <quantified-expr op="forall" at="10:19-87">
       <formal-arguments at="10:20-36">
        <formal-argument name="i" at="10:32-33">
         <type name="int" primitive="true" at="10:28-31"/>
        </formal-argument>
        <formal-argument name="j" at="10:35-36">
         <type name="int" primitive="true" at="10:28-31"/>
        </formal-argument>
       </formal-arguments>
       <binary-expr op="&amp;&amp;" at="10:38-69">
        <binary-expr op="&amp;&amp;" at="10:38-53">
         <binary-expr op="&lt;=" at="10:38-44">
          <literal-number kind="integer" value="0" at="10:38-39"/>
          <var-ref name="i" at="10:43-44"/>
         </binary-expr>
         <binary-expr op="&lt;" at="10:48-53">
          <var-ref name="i" at="10:48-49"/>
          <var-ref name="j" at="10:52-53"/>
         </binary-expr>
        </binary-expr>
        <binary-expr op="&lt;" at="10:57-69">
         <var-ref name="j" at="10:57-58"/>
         <field-access field="length" at="10:61-69">
          <var-ref name="a" at="10:61-62"/>
         </field-access>
        </binary-expr>
       </binary-expr>
       <binary-expr op="&lt;=" at="10:71-86">
        <array-ref at="10:71-75">
         <base at="10:71-72">
          <var-ref name="a"/>
         </base>
         <offset at="10:73-74">
          <var-ref name="i"/>
         </offset>
        </array-ref>
        <result-ref at="10:79-86"/>
       </binary-expr>
      </quantified-expr>
      <binary-expr op="==" at="11:18-42">
       <var-ref name="total" at="11:18-23"/>
       <binary-expr op="+" at="11:27-42">
        <old-expr at="11:27-38">
         <var-ref name="total" at="11:32-37"/>
        </old-expr>
        <literal-number kind="integer" value="1" at="11:41-42"/>
       </binary-expr>
      </binary-expr>
     </binary-expr>
    </assertion>
    <method name="max" at="13:5-27:6">
     <type name="int" primitive="true" at="13:5-8"/>
     <formal-arguments at="13:12-21">
      <formal-argument name="a" at="13:13-20">
       <type name="int" primitive="true" dimensions="1" at="13:13-18"/>
      </formal-argument>
     </formal-arguments>
     <block at="13:22-27:6">
      <local-variable name="m" at="14:9-22">
       <type name="int" primitive="true" at="14:9-12"/>
       <array-ref at="14:17-21">
        <base at="14:17-18">
         <var-ref name="a"/>
        </base>
        <offset at="14:19-20">
         <literal-number kind="integer" value="0"/>
        </offset>
       </array-ref>
      </local-variable>
      <assertion kind="loop-invariant" status="written" keyword="maintaining" at="15:13-16:28">
       <quantified-expr op="exists" at="15:25-16:27">
        <formal-arguments at="15:26-39">
         <formal-argument name="k" at="15:38-39">
          <type name="int" primitive="true" at="15:34-37"/>
         </formal-argument>
        </formal-arguments>
        <binary-expr op="&amp;&amp;" at="15:41-56">
         <binary-expr op="&lt;=" at="15:41-47">
          <literal-number kind="integer" value="0" at="15:41-42"/>
          <var-ref name="k" at="15:46-47"/>
         </binary-expr>
         <binary-expr op="&lt;" at="15:51-56">
          <var-ref name="k" at="15:51-52"/>
          <var-ref name="i" at="15:55-56"/>
         </binary-expr>
        </binary-expr>
        <binary-expr op="==" at="16:17-26">
         <array-ref at="16:17-21">
          <base at="16:17-18">
           <var-ref name="a"/>
          </base>
          <offset at="16:19-20">
           <var-ref name="k"/>
          </offset>
         </array-ref>
         <var-ref name="m" at="16:25-26"/>
        </binary-expr>
       </quantified-expr>
      </assertion>
      <assertion kind="loop-invariant" status="written" at="17:13-75">
       <binary-expr op="&lt;==&gt;" at="17:28-74">
        <binary-expr op="==&gt;" at="17:28-64">
         <binary-expr op="&gt;" at="17:28-33">
          <var-ref name="i" at="17:28-29"/>
          <literal-number kind="integer" value="1" at="17:32-33"/>
         </binary-expr>
         <binary-expr op="==&gt;" at="17:38-64">
          <binary-expr op="&gt;=" at="17:38-47">
           <var-ref name="m" at="17:38-39"/>
           <array-ref at="17:43-47">
            <base at="17:43-44">
             <var-ref name="a"/>
            </base>
            <offset at="17:45-46">
             <literal-number kind="integer" value="0"/>
            </offset>
           </array-ref>
          </binary-expr>
          <binary-expr op="&gt;" at="17:52-64">
           <field-access field="length" at="17:52-60">
            <var-ref name="a" at="17:52-53"/>
           </field-access>
           <literal-number kind="integer" value="1" at="17:63-64"/>
          </binary-expr>
         </binary-expr>
        </binary-expr>
        <literal-boolean value="true" at="17:70-74"/>
       </binary-expr>
      </assertion>
      <assertion kind="loop-invariant" status="observed" at="18:13-47">
       <binary-expr op="&gt;=" at="18:28-34">
        <var-ref name="i" at="18:28-29"/>
        <literal-number kind="integer" value="1" at="18:33-34"/>
       </binary-expr>
      </assertion>
      <assertion kind="decreases" status="written" at="19:13-36">
       <binary-expr op="-" at="19:23-35">
        <field-access field="length" at="19:23-31">
         <var-ref name="a" at="19:23-24"/>
        </field-access>
        <var-ref name="i" at="19:34-35"/>
       </binary-expr>
      </assertion>
      <loop kind="for" at="20:9-66">
       <init at="20:14-23">
        <local-variable name="i">
         <type name="int" primitive="true" at="20:14-17"/>
         <literal-number kind="integer" value="1" at="20:22-23"/>
        </local-variable>
       </init>
       <test at="20:25-37">
        <binary-expr op="&lt;">
         <var-ref name="i" at="20:25-26"/>
         <field-access field="length" at="20:29-37">
          <var-ref name="a" at="20:29-30"/>
         </field-access>
        </binary-expr>
       </test>
       <update at="20:39-42">
        <unary-expr op="++" post="true">
         <var-ref name="i" at="20:39-40"/>
        </unary-expr>
       </update>
       <assignment-expr op="=" at="20:44-66">
        <lvalue at="20:44-45">
         <var-set name="m"/>
        </lvalue>
        <send message="max" at="20:48-65">
         <target at="20:48-52">
          <var-ref name="Math"/>
         </target>
         <arguments at="20:56-65">
          <var-ref name="m" at="20:57-58"/>
          <array-ref at="20:60-64">
           <base at="20:60-61">
            <var-ref name="a"/>
           </base>
           <offset at="20:62-63">
            <var-ref name="i"/>
           </offset>
          </array-ref>
         </arguments>
        </send>
       </assignment-expr>
      </loop>
      <assertion kind="assume" status="written" at="21:13-32">
       <binary-expr op="&lt;" at="21:20-31">
        <var-ref name="total" at="21:20-25"/>
        <literal-number kind="integer" value="100" at="21:28-31"/>
       </binary-expr>
      </assertion>
      <comment kind="line" text="@ assert (\sum int k; 0 &lt;= k &amp;&amp; k &lt; 1; k) == 0;" at="22:13-58"/>
      <if at="23:9-25:21">
       <test at="23:13-18">
        <binary-expr op="&gt;">
         <var-ref name="m" at="23:13-14"/>
         <literal-number kind="integer" value="0" at="23:17-18"/>
        </binary-expr>
       </test>
       <true-case at="25:13-21">
        <block implicit="true">
         <assertion kind="assert" status="written" at="24:17-31">
          <binary-expr op="!=" at="24:24-30">
           <var-ref name="m" at="24:24-25"/>
           <literal-number kind="integer" value="0" at="24:29-30"/>
          </binary-expr>
         </assertion>
         <unary-expr op="++" post="true">
          <var-ref name="total" at="25:13-18"/>
         </unary-expr>
        </block>
       </true-case>
      </if>
      <return at="26:9-18">
       <var-ref name="m" at="26:16-17"/>
      </return>
     </block>
    </method>
    <comment kind="line" text="@ requires x &gt; 0;" at="29:5-24"/>
    <comment kind="line" text="@ ensures \result == x;" at="30:5-30"/>
    <comment kind="line" text="@ also" at="31:5-13"/>
    <comment kind="line" text="@ requires x &lt;= 0;" at="32:5-25"/>
    <comment kind="line" text="@ ensures \result == -x;" at="33:5-31"/>
    <method name="abs" at="34:5-36:6">
     <type name="int" primitive="true" at="34:5-8"/>
     <formal-arguments at="34:12-19">
      <formal-argument name="x" at="34:13-18">
       <type name="int" primitive="true" at="34:13-16"/>
      </formal-argument>
     </formal-arguments>
     <block at="34:20-36:6">
      <return at="35:9-31">
       <conditional-expr at="35:16-30">
        <binary-expr op="&gt;" at="35:16-21">
         <var-ref name="x" at="35:16-17"/>
         <literal-number kind="integer" value="0" at="35:20-21"/>
        </binary-expr>
        <var-ref name="x" at="35:24-25"/>
        <unary-expr op="-" at="35:28-30">
         <var-ref name="x" at="35:29-30"/>
        </unary-expr>
       </conditional-expr>
      </return>
     </block>
    </method>
   </class>
  </java-class-file>
 </java-source-program>
</ir>
