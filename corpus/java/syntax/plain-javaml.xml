<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE java-source-program SYSTEM "java-ml.dtd">
<!-- Plain JavaML 0.97. As Java, it prints "7 255". -->
<java-source-program>
  <java-class-file name="/somewhere/Plain.java" version="1.2">
    <import module="java.io.*"/>
    <class name="Plain" visibility="public" final="true" abstract="false" line="3" col="0" comment="/** A class. */">
      <superclass name="Object"/>
      <field name="mask" static="true"><type name="long" primitive="true"/><literal-number kind="long" base="16" value="ff"/></field>
      <constructor name="Plain" id="c1"><formal-arguments/><super-call><arguments/></super-call></constructor>
      <static-initializer/>
      <method name="main" id="m1" visibility="public" static="true">
        <type name="void" primitive="true"/>
        <formal-arguments><formal-argument name="args" id="f1"><type name="String" dimensions="1"/></formal-argument></formal-arguments>
        <block>
          <local-variable name="n" id="l1"><type name="int" primitive="true"/><literal-number kind="integer" value="0"/></local-variable>
          <block>
            <label name="done"/>
            <loop kind="for">
              <init><local-variable name="i" id="l2"><type name="int" primitive="true"/><literal-number value="1"/></local-variable></init>
              <init><local-variable name="j" id="l3" continued="true"><type name="int" primitive="true"/><literal-number value="2"/></local-variable></init>
              <test><binary-expr op="&lt;"><var-ref name="i" idref="l2"/><var-ref name="j" idref="l3"/></binary-expr></test>
              <update><unary-expr op="++" post="true"><var-ref name="i"/></unary-expr></update>
              <continue targetname="done"/>
            </loop>
          </block>
          <block>
            <label name="out"/>
            <assignment-expr op="+="><lvalue><var-set name="n"/></lvalue><literal-number value="7"/></assignment-expr>
            <if><test><literal-boolean value="true"/></test><true-case><break targetname="out"/></true-case></if>
            <unary-expr op="--" post="false"><var-ref name="n"/></unary-expr>
          </block>
          <try>
            <send message="println">
              <target><field-access field="out"><var-ref name="System"/></field-access></target>
              <arguments><binary-expr op="+"><binary-expr op="+"><var-ref name="n"/><literal-string value=" "/></binary-expr><var-ref name="mask"/></binary-expr></arguments>
            </send>
            <catch><formal-argument name="e" id="f2"><type name="RuntimeException"/></formal-argument></catch>
          </try>
        </block>
      </method>
    </class>
  </java-class-file>
</java-source-program>
