<?xml version="1.0" encoding="UTF-8"?>
<ir version="1">
 <assembly name="corpus/asm/itron-rv32.S" source="corpus/asm/itron-rv32.S" at="0:0-0">
  <asm-cpu name="rv32" at="10:1-11"/>
  <asm-tasks count="2" at="11:1-10"/>
  <asm-shared name="gp" at="12:1-15"/>
  <asm-shared name="tp" at="12:1-15"/>
  <asm-extern name="runtsk" holds="task-or-null" running="true" at="14:1-32"/>
  <asm-extern name="schedtsk" holds="task-or-null" at="15:1-26"/>
  <asm-extern name="reqflg" holds="range" low="0" high="1" initial="0" at="16:1-27"/>
  <asm-extern name="intnest" holds="range" low="0" high="3" initial="0" at="17:1-28"/>
  <asm-stack name="interrupt_stack_top" at="18:1-28"/>
  <asm-member name="sp" holds="word" offset="0" at="20:1-18"/>
  <asm-member name="pc" holds="word" offset="4" at="21:1-18"/>
  <asm-member name="stack" holds="stack" offset="8" at="22:1-29"/>
  <asm-member name="entry" holds="entry" offset="12" at="23:1-30"/>
  <asm-member name="exinf" holds="argument" offset="16" at="24:1-33"/>
  <asm-init name="activate_context" parameters="task" at="26:1-30"/>
  <asm-entry name="start_dispatch" kind="start" at="27:1-29"/>
  <asm-entry name="dispatch" kind="call" masked="true" at="28:1-52">
   <effect>
    <assignment-expr op="=" at="28:32-52">
     <lvalue>
      <var-set name="schedtsk" at="28:32-40"/>
     </lvalue>
     <any-of set="value" at="28:43-52"/>
    </assignment-expr>
   </effect>
  </asm-entry>
  <asm-entry name="exit_and_dispatch" kind="exit" at="29:1-54">
   <effect>
    <assignment-expr op="=" at="29:34-54">
     <lvalue>
      <var-set name="schedtsk" at="29:34-42"/>
     </lvalue>
     <any-of set="value" at="29:45-54"/>
    </assignment-expr>
   </effect>
  </asm-entry>
  <asm-entry name="interrupt_entry" kind="interrupt" cause="7" at="30:1-42"/>
  <asm-call name="interrupt_handler" void="true" at="32:1-30"/>
  <asm-event name="wake" at="33:1-68">
   <guard text="schedtsk = null">
    <binary-expr op="==" at="33:19-34">
     <var-ref name="schedtsk" at="33:19-27"/>
     <var-ref name="null" at="33:30-34"/>
    </binary-expr>
   </guard>
   <effect>
    <assignment-expr op="=" at="33:37-56">
     <lvalue>
      <var-set name="schedtsk" at="33:37-45"/>
     </lvalue>
     <any-of set="task" at="33:48-56"/>
    </assignment-expr>
    <assignment-expr op="=" at="33:58-68">
     <lvalue>
      <var-set name="reqflg" at="33:58-64"/>
     </lvalue>
     <literal-number value="1" at="33:67-68"/>
    </assignment-expr>
   </effect>
  </asm-event>
  <asm-event name="preempt" at="34:1-72">
   <guard text="schedtsk != null">
    <binary-expr op="!=" at="34:22-38">
     <var-ref name="schedtsk" at="34:22-30"/>
     <var-ref name="null" at="34:34-38"/>
    </binary-expr>
   </guard>
   <effect>
    <assignment-expr op="=" at="34:41-60">
     <lvalue>
      <var-set name="schedtsk" at="34:41-49"/>
     </lvalue>
     <any-of set="task" at="34:52-60"/>
    </assignment-expr>
    <assignment-expr op="=" at="34:62-72">
     <lvalue>
      <var-set name="reqflg" at="34:62-68"/>
     </lvalue>
     <literal-number value="1" at="34:71-72"/>
    </assignment-expr>
   </effect>
  </asm-event>
  <asm-scenario name="exit" count="2" at="35:1-29"/>
  <asm-reach name="dispatch_r" at="37:1-61"/>
  <asm-reach name="dispatcher" at="37:1-61"/>
  <asm-reach name="idle" at="37:1-61"/>
  <asm-reach name="start_r" at="37:1-61"/>
  <asm-reach name="ret_int" at="37:1-61"/>
  <asm-reach name="ret_int_r" at="37:1-61"/>
  <assertion kind="ctl" status="written" form="ctl" name="AG EF at(dispatcher)" at="38:9-29">
   <temporal-expr op="AG">
    <temporal-expr op="EF" at="38:12-29">
     <send message="at" at="38:15-29">
      <arguments>
       <var-ref name="dispatcher" at="38:18-28"/>
      </arguments>
     </send>
    </temporal-expr>
   </temporal-expr>
  </assertion>
  <assertion kind="ltl" status="written" form="ltl" name="no dispatch request is missed" at="39:41-75">
   <temporal-expr op="G">
    <binary-expr op="==&gt;" at="39:45-74">
     <send message="at" at="39:45-53">
      <arguments>
       <var-ref name="task" at="39:48-52"/>
      </arguments>
     </send>
     <binary-expr op="==" at="39:57-74">
      <var-ref name="runtsk" at="39:57-63"/>
      <var-ref name="schedtsk" at="39:66-74"/>
     </binary-expr>
    </binary-expr>
   </temporal-expr>
  </assertion>
  <assertion kind="ltl" status="written" form="ltl" name="idle lets interrupts in" at="40:35-65">
   <temporal-expr op="G">
    <binary-expr op="==&gt;" at="40:39-64">
     <send message="at" at="40:39-47">
      <arguments>
       <var-ref name="idle" at="40:42-46"/>
      </arguments>
     </send>
     <temporal-expr op="F" at="40:51-64">
      <unary-expr op="!" at="40:54-64">
       <var-ref name="masked" at="40:58-64"/>
      </unary-expr>
     </temporal-expr>
    </binary-expr>
   </temporal-expr>
  </assertion>
  <assertion kind="ltl" status="written" form="ltl" name="tasks do not start for ever" at="41:39-60">
   <temporal-expr op="F">
    <temporal-expr op="G" at="41:42-60">
     <unary-expr op="!" at="41:45-60">
      <send message="at" at="41:49-60">
       <arguments>
        <var-ref name="start_r" at="41:52-59"/>
       </arguments>
      </send>
     </unary-expr>
    </temporal-expr>
   </temporal-expr>
  </assertion>
  <asm-section name=".text" text=".text" at="98:5-10"/>
  <asm-directive name=".globl" text=".globl activate_context, start_dispatch, dispatch, exit_and_dispatch, interrupt_entry" at="99:5-90"/>
  <asm-label name="activate_context" global="true" at="102:1-18"/>
  <asm-instruction mnemonic="lw" text="lw t0, TCB_STACK(a0)" written="lw      t0, TCB_STACK(a0)" at="103:5-30">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="8"/>
    <asm-term name="a0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, TCB_SP(a0)" written="sw      t0, TCB_SP(a0)" at="104:5-27">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="a0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="la" text="la t0, start_r" written="la      t0, start_r" at="105:5-24">
   <asm-term name="t0"/>
   <asm-term name="start_r"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, TCB_PC(a0)" written="sw      t0, TCB_PC(a0)" at="106:5-27">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="a0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="ret" text="ret" written="ret" at="107:5-8"/>
  <asm-label name="dispatch" global="true" at="110:1-10"/>
  <asm-instruction mnemonic="addi" text="addi sp, sp, -CALL_FRAME" written="addi    sp, sp, -CALL_FRAME" via="corpus/asm/itron-rv32.S:111" at="56:5-32">
   <asm-term name="sp"/>
   <asm-term name="sp"/>
   <asm-term value="-64"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw ra, 0(sp)" written="sw      ra, 0(sp)" via="corpus/asm/itron-rv32.S:111" at="57:5-22">
   <asm-term name="ra"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s0, 4(sp)" written="sw      s0, 4(sp)" via="corpus/asm/itron-rv32.S:111" at="58:5-22">
   <asm-term name="s0"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s1, 8(sp)" written="sw      s1, 8(sp)" via="corpus/asm/itron-rv32.S:111" at="59:5-22">
   <asm-term name="s1"/>
   <asm-indexed>
    <asm-term value="8"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s2, 12(sp)" written="sw      s2, 12(sp)" via="corpus/asm/itron-rv32.S:111" at="60:5-23">
   <asm-term name="s2"/>
   <asm-indexed>
    <asm-term value="12"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s3, 16(sp)" written="sw      s3, 16(sp)" via="corpus/asm/itron-rv32.S:111" at="61:5-23">
   <asm-term name="s3"/>
   <asm-indexed>
    <asm-term value="16"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s4, 20(sp)" written="sw      s4, 20(sp)" via="corpus/asm/itron-rv32.S:111" at="62:5-23">
   <asm-term name="s4"/>
   <asm-indexed>
    <asm-term value="20"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s5, 24(sp)" written="sw      s5, 24(sp)" via="corpus/asm/itron-rv32.S:111" at="63:5-23">
   <asm-term name="s5"/>
   <asm-indexed>
    <asm-term value="24"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s6, 28(sp)" written="sw      s6, 28(sp)" via="corpus/asm/itron-rv32.S:111" at="64:5-23">
   <asm-term name="s6"/>
   <asm-indexed>
    <asm-term value="28"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s7, 32(sp)" written="sw      s7, 32(sp)" via="corpus/asm/itron-rv32.S:111" at="65:5-23">
   <asm-term name="s7"/>
   <asm-indexed>
    <asm-term value="32"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s8, 36(sp)" written="sw      s8, 36(sp)" via="corpus/asm/itron-rv32.S:111" at="66:5-23">
   <asm-term name="s8"/>
   <asm-indexed>
    <asm-term value="36"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s9, 40(sp)" written="sw      s9, 40(sp)" via="corpus/asm/itron-rv32.S:111" at="67:5-23">
   <asm-term name="s9"/>
   <asm-indexed>
    <asm-term value="40"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s10, 44(sp)" written="sw      s10, 44(sp)" via="corpus/asm/itron-rv32.S:111" at="68:5-24">
   <asm-term name="s10"/>
   <asm-indexed>
    <asm-term value="44"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s11, 48(sp)" written="sw      s11, 48(sp)" via="corpus/asm/itron-rv32.S:111" at="69:5-24">
   <asm-term name="s11"/>
   <asm-indexed>
    <asm-term value="48"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, runtsk" written="lw      t0, runtsk" via="corpus/asm/itron-rv32.S:111" at="92:5-23">
   <asm-term name="t0"/>
   <asm-term name="runtsk"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw sp, TCB_SP(t0)" written="sw      sp, TCB_SP(t0)" via="corpus/asm/itron-rv32.S:111" at="93:5-27">
   <asm-term name="sp"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="la" text="la t1, dispatch_r" written="la      t1, \label" via="corpus/asm/itron-rv32.S:111" at="94:5-23">
   <asm-term name="t1"/>
   <asm-term name="dispatch_r"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t1, TCB_PC(t0)" written="sw      t1, TCB_PC(t0)" via="corpus/asm/itron-rv32.S:111" at="95:5-27">
   <asm-term name="t1"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="j" text="j dispatcher" written="j       dispatcher" at="112:5-23">
   <asm-term name="dispatcher"/>
  </asm-instruction>
  <asm-label name="dispatch_r" at="113:1-12"/>
  <asm-instruction mnemonic="lw" text="lw ra, 0(sp)" written="lw      ra, 0(sp)" via="corpus/asm/itron-rv32.S:114" at="73:5-22">
   <asm-term name="ra"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s0, 4(sp)" written="lw      s0, 4(sp)" via="corpus/asm/itron-rv32.S:114" at="74:5-22">
   <asm-term name="s0"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s1, 8(sp)" written="lw      s1, 8(sp)" via="corpus/asm/itron-rv32.S:114" at="75:5-22">
   <asm-term name="s1"/>
   <asm-indexed>
    <asm-term value="8"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s2, 12(sp)" written="lw      s2, 12(sp)" via="corpus/asm/itron-rv32.S:114" at="76:5-23">
   <asm-term name="s2"/>
   <asm-indexed>
    <asm-term value="12"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s3, 16(sp)" written="lw      s3, 16(sp)" via="corpus/asm/itron-rv32.S:114" at="77:5-23">
   <asm-term name="s3"/>
   <asm-indexed>
    <asm-term value="16"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s4, 20(sp)" written="lw      s4, 20(sp)" via="corpus/asm/itron-rv32.S:114" at="78:5-23">
   <asm-term name="s4"/>
   <asm-indexed>
    <asm-term value="20"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s5, 24(sp)" written="lw      s5, 24(sp)" via="corpus/asm/itron-rv32.S:114" at="79:5-23">
   <asm-term name="s5"/>
   <asm-indexed>
    <asm-term value="24"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s6, 28(sp)" written="lw      s6, 28(sp)" via="corpus/asm/itron-rv32.S:114" at="80:5-23">
   <asm-term name="s6"/>
   <asm-indexed>
    <asm-term value="28"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s7, 32(sp)" written="lw      s7, 32(sp)" via="corpus/asm/itron-rv32.S:114" at="81:5-23">
   <asm-term name="s7"/>
   <asm-indexed>
    <asm-term value="32"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s8, 36(sp)" written="lw      s8, 36(sp)" via="corpus/asm/itron-rv32.S:114" at="82:5-23">
   <asm-term name="s8"/>
   <asm-indexed>
    <asm-term value="36"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s9, 40(sp)" written="lw      s9, 40(sp)" via="corpus/asm/itron-rv32.S:114" at="83:5-23">
   <asm-term name="s9"/>
   <asm-indexed>
    <asm-term value="40"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s10, 44(sp)" written="lw      s10, 44(sp)" via="corpus/asm/itron-rv32.S:114" at="84:5-24">
   <asm-term name="s10"/>
   <asm-indexed>
    <asm-term value="44"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s11, 48(sp)" written="lw      s11, 48(sp)" via="corpus/asm/itron-rv32.S:114" at="85:5-24">
   <asm-term name="s11"/>
   <asm-indexed>
    <asm-term value="48"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="addi" text="addi sp, sp, CALL_FRAME" written="addi    sp, sp, CALL_FRAME" via="corpus/asm/itron-rv32.S:114" at="86:5-31">
   <asm-term name="sp"/>
   <asm-term name="sp"/>
   <asm-term value="64"/>
  </asm-instruction>
  <asm-instruction mnemonic="ret" text="ret" written="ret" at="115:5-8"/>
  <asm-label name="start_dispatch" global="true" at="118:1-16"/>
  <asm-label name="exit_and_dispatch" global="true" at="119:1-19"/>
  <asm-label name="dispatcher" at="120:1-12"/>
  <asm-instruction mnemonic="sw" text="sw zero, reqflg, t1" written="sw      zero, reqflg, t1" at="121:5-29">
   <asm-term name="zero"/>
   <asm-term name="reqflg"/>
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, schedtsk" written="lw      t0, schedtsk" at="122:5-25">
   <asm-term name="t0"/>
   <asm-term name="schedtsk"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, runtsk, t1" written="sw      t0, runtsk, t1" at="123:5-27">
   <asm-term name="t0"/>
   <asm-term name="runtsk"/>
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-instruction mnemonic="beqz" text="beqz t0, no_task" written="beqz    t0, no_task" at="124:5-24">
   <asm-term name="t0"/>
   <asm-term name="no_task"/>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw sp, TCB_SP(t0)" written="lw      sp, TCB_SP(t0)" at="125:5-27">
   <asm-term name="sp"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t1, TCB_PC(t0)" written="lw      t1, TCB_PC(t0)" at="126:5-27">
   <asm-term name="t1"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="jr" text="jr t1" written="jr      t1" at="127:5-15">
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-label name="no_task" at="130:1-9"/>
  <asm-instruction mnemonic="la" text="la sp, interrupt_stack_top" written="la      sp, interrupt_stack_top" at="131:5-36">
   <asm-term name="sp"/>
   <asm-term name="interrupt_stack_top"/>
  </asm-instruction>
  <asm-instruction mnemonic="li" text="li t0, 1" written="li      t0, 1" at="132:5-18">
   <asm-term name="t0"/>
   <asm-term value="1"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, intnest, t1" written="sw      t0, intnest, t1" at="133:5-28">
   <asm-term name="t0"/>
   <asm-term name="intnest"/>
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-label name="idle" at="134:1-6"/>
  <asm-instruction mnemonic="wfi" text="wfi" written="wfi                                 # wakes even while masked, so no request slips in before it" at="135:5-100"/>
  <asm-instruction mnemonic="csrsi" text="csrsi mstatus, 8" written="csrsi   mstatus, MSTATUS_MIE" at="136:5-33">
   <asm-term name="mstatus"/>
   <asm-term value="8"/>
  </asm-instruction>
  <asm-instruction mnemonic="csrci" text="csrci mstatus, 8" written="csrci   mstatus, MSTATUS_MIE" at="137:5-33">
   <asm-term name="mstatus"/>
   <asm-term value="8"/>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, reqflg" written="lw      t0, reqflg" at="138:5-23">
   <asm-term name="t0"/>
   <asm-term name="reqflg"/>
  </asm-instruction>
  <asm-instruction mnemonic="beqz" text="beqz t0, idle" written="beqz    t0, idle" at="139:5-21">
   <asm-term name="t0"/>
   <asm-term name="idle"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw zero, intnest, t1" written="sw      zero, intnest, t1" at="140:5-30">
   <asm-term name="zero"/>
   <asm-term name="intnest"/>
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-instruction mnemonic="j" text="j dispatcher" written="j       dispatcher" at="141:5-23">
   <asm-term name="dispatcher"/>
  </asm-instruction>
  <asm-label name="start_r" at="143:1-9"/>
  <asm-instruction mnemonic="lw" text="lw a0, TCB_EXINF(t0)" written="lw      a0, TCB_EXINF(t0)" at="144:5-30">
   <asm-term name="a0"/>
   <asm-indexed>
    <asm-term value="16"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t1, TCB_ENTRY(t0)" written="lw      t1, TCB_ENTRY(t0)" at="145:5-30">
   <asm-term name="t1"/>
   <asm-indexed>
    <asm-term value="12"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="la" text="la ra, ext_tsk" written="la      ra, ext_tsk" at="146:5-24">
   <asm-term name="ra"/>
   <asm-term name="ext_tsk"/>
  </asm-instruction>
  <asm-instruction mnemonic="csrsi" text="csrsi mstatus, 8" written="csrsi   mstatus, MSTATUS_MIE" at="147:5-33">
   <asm-term name="mstatus"/>
   <asm-term value="8"/>
  </asm-instruction>
  <asm-instruction mnemonic="jr" text="jr t1" written="jr      t1" at="148:5-15">
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-directive name=".balign" text=".balign 4" at="150:5-14"/>
  <asm-label name="interrupt_entry" global="true" at="151:1-17"/>
  <asm-instruction mnemonic="addi" text="addi sp, sp, -TRAP_FRAME" written="addi    sp, sp, -TRAP_FRAME" at="152:5-32">
   <asm-term name="sp"/>
   <asm-term name="sp"/>
   <asm-term value="-80"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw ra, 0(sp)" written="sw      ra, 0(sp)" at="153:5-22">
   <asm-term name="ra"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, 4(sp)" written="sw      t0, 4(sp)" at="154:5-22">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t1, 8(sp)" written="sw      t1, 8(sp)" at="155:5-22">
   <asm-term name="t1"/>
   <asm-indexed>
    <asm-term value="8"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t2, 12(sp)" written="sw      t2, 12(sp)" at="156:5-23">
   <asm-term name="t2"/>
   <asm-indexed>
    <asm-term value="12"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a0, 16(sp)" written="sw      a0, 16(sp)" at="157:5-23">
   <asm-term name="a0"/>
   <asm-indexed>
    <asm-term value="16"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a1, 20(sp)" written="sw      a1, 20(sp)" at="158:5-23">
   <asm-term name="a1"/>
   <asm-indexed>
    <asm-term value="20"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a2, 24(sp)" written="sw      a2, 24(sp)" at="159:5-23">
   <asm-term name="a2"/>
   <asm-indexed>
    <asm-term value="24"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a3, 28(sp)" written="sw      a3, 28(sp)" at="160:5-23">
   <asm-term name="a3"/>
   <asm-indexed>
    <asm-term value="28"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a4, 32(sp)" written="sw      a4, 32(sp)" at="161:5-23">
   <asm-term name="a4"/>
   <asm-indexed>
    <asm-term value="32"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a5, 36(sp)" written="sw      a5, 36(sp)" at="162:5-23">
   <asm-term name="a5"/>
   <asm-indexed>
    <asm-term value="36"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a6, 40(sp)" written="sw      a6, 40(sp)" at="163:5-23">
   <asm-term name="a6"/>
   <asm-indexed>
    <asm-term value="40"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw a7, 44(sp)" written="sw      a7, 44(sp)" at="164:5-23">
   <asm-term name="a7"/>
   <asm-indexed>
    <asm-term value="44"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t3, 48(sp)" written="sw      t3, 48(sp)" at="165:5-23">
   <asm-term name="t3"/>
   <asm-indexed>
    <asm-term value="48"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t4, 52(sp)" written="sw      t4, 52(sp)" at="166:5-23">
   <asm-term name="t4"/>
   <asm-indexed>
    <asm-term value="52"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t5, 56(sp)" written="sw      t5, 56(sp)" at="167:5-23">
   <asm-term name="t5"/>
   <asm-indexed>
    <asm-term value="56"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t6, 60(sp)" written="sw      t6, 60(sp)" at="168:5-23">
   <asm-term name="t6"/>
   <asm-indexed>
    <asm-term value="60"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="csrr" text="csrr t0, mepc" written="csrr    t0, mepc" at="169:5-21">
   <asm-term name="t0"/>
   <asm-term name="mepc"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, 64(sp)" written="sw      t0, 64(sp)" at="170:5-23">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="64"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="csrr" text="csrr t0, mstatus" written="csrr    t0, mstatus" at="171:5-24">
   <asm-term name="t0"/>
   <asm-term name="mstatus"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, 68(sp)" written="sw      t0, 68(sp)" at="172:5-23">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="68"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="mv" text="mv t2, sp" written="mv      t2, sp" at="174:5-19">
   <asm-term name="t2"/>
   <asm-term name="sp"/>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, intnest" written="lw      t0, intnest" at="175:5-24">
   <asm-term name="t0"/>
   <asm-term name="intnest"/>
  </asm-instruction>
  <asm-instruction mnemonic="bnez" text="bnez t0, 1f" written="bnez    t0, 1f" at="176:5-19">
   <asm-term name="t0"/>
   <asm-term name=".Lnumeric1_1"/>
  </asm-instruction>
  <asm-instruction mnemonic="la" text="la sp, interrupt_stack_top" written="la      sp, interrupt_stack_top     # the outermost handler leaves the task's stack" at="177:5-88">
   <asm-term name="sp"/>
   <asm-term name="interrupt_stack_top"/>
  </asm-instruction>
  <asm-label name=".Lnumeric1_1" at="178:1-22"/>
  <asm-instruction mnemonic="addi" text="addi t0, t0, 1" written="1:  addi    t0, t0, 1" at="178:1-22">
   <asm-term name="t0"/>
   <asm-term name="t0"/>
   <asm-term value="1"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, intnest, t1" written="sw      t0, intnest, t1" at="179:5-28">
   <asm-term name="t0"/>
   <asm-term name="intnest"/>
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-instruction mnemonic="addi" text="addi sp, sp, -16" written="addi    sp, sp, -16" at="180:5-24">
   <asm-term name="sp"/>
   <asm-term name="sp"/>
   <asm-term value="-16"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t2, 0(sp)" written="sw      t2, 0(sp)" at="181:5-22">
   <asm-term name="t2"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="call" text="call interrupt_handler" written="call    interrupt_handler" at="182:5-30">
   <asm-term name="interrupt_handler"/>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw sp, 0(sp)" written="lw      sp, 0(sp)" at="183:5-22">
   <asm-term name="sp"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, intnest" written="lw      t0, intnest" at="184:5-24">
   <asm-term name="t0"/>
   <asm-term name="intnest"/>
  </asm-instruction>
  <asm-instruction mnemonic="addi" text="addi t0, t0, -1" written="addi    t0, t0, -1" at="185:5-23">
   <asm-term name="t0"/>
   <asm-term name="t0"/>
   <asm-term value="-1"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t0, intnest, t1" written="sw      t0, intnest, t1" at="186:5-28">
   <asm-term name="t0"/>
   <asm-term name="intnest"/>
   <asm-term name="t1"/>
  </asm-instruction>
  <asm-instruction mnemonic="bnez" text="bnez t0, leave_interrupt" written="bnez    t0, leave_interrupt" at="187:5-32">
   <asm-term name="t0"/>
   <asm-term name="leave_interrupt"/>
  </asm-instruction>
  <asm-label name="ret_int" at="189:1-9"/>
  <asm-instruction mnemonic="lw" text="lw t0, reqflg" written="lw      t0, reqflg" at="190:5-23">
   <asm-term name="t0"/>
   <asm-term name="reqflg"/>
  </asm-instruction>
  <asm-instruction mnemonic="beqz" text="beqz t0, leave_interrupt" written="beqz    t0, leave_interrupt" at="191:5-32">
   <asm-term name="t0"/>
   <asm-term name="leave_interrupt"/>
  </asm-instruction>
  <asm-instruction mnemonic="addi" text="addi sp, sp, -CALL_FRAME" written="addi    sp, sp, -CALL_FRAME" via="corpus/asm/itron-rv32.S:192" at="56:5-32">
   <asm-term name="sp"/>
   <asm-term name="sp"/>
   <asm-term value="-64"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw ra, 0(sp)" written="sw      ra, 0(sp)" via="corpus/asm/itron-rv32.S:192" at="57:5-22">
   <asm-term name="ra"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s0, 4(sp)" written="sw      s0, 4(sp)" via="corpus/asm/itron-rv32.S:192" at="58:5-22">
   <asm-term name="s0"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s1, 8(sp)" written="sw      s1, 8(sp)" via="corpus/asm/itron-rv32.S:192" at="59:5-22">
   <asm-term name="s1"/>
   <asm-indexed>
    <asm-term value="8"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s2, 12(sp)" written="sw      s2, 12(sp)" via="corpus/asm/itron-rv32.S:192" at="60:5-23">
   <asm-term name="s2"/>
   <asm-indexed>
    <asm-term value="12"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s3, 16(sp)" written="sw      s3, 16(sp)" via="corpus/asm/itron-rv32.S:192" at="61:5-23">
   <asm-term name="s3"/>
   <asm-indexed>
    <asm-term value="16"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s4, 20(sp)" written="sw      s4, 20(sp)" via="corpus/asm/itron-rv32.S:192" at="62:5-23">
   <asm-term name="s4"/>
   <asm-indexed>
    <asm-term value="20"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s5, 24(sp)" written="sw      s5, 24(sp)" via="corpus/asm/itron-rv32.S:192" at="63:5-23">
   <asm-term name="s5"/>
   <asm-indexed>
    <asm-term value="24"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s6, 28(sp)" written="sw      s6, 28(sp)" via="corpus/asm/itron-rv32.S:192" at="64:5-23">
   <asm-term name="s6"/>
   <asm-indexed>
    <asm-term value="28"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s7, 32(sp)" written="sw      s7, 32(sp)" via="corpus/asm/itron-rv32.S:192" at="65:5-23">
   <asm-term name="s7"/>
   <asm-indexed>
    <asm-term value="32"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s8, 36(sp)" written="sw      s8, 36(sp)" via="corpus/asm/itron-rv32.S:192" at="66:5-23">
   <asm-term name="s8"/>
   <asm-indexed>
    <asm-term value="36"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s9, 40(sp)" written="sw      s9, 40(sp)" via="corpus/asm/itron-rv32.S:192" at="67:5-23">
   <asm-term name="s9"/>
   <asm-indexed>
    <asm-term value="40"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s10, 44(sp)" written="sw      s10, 44(sp)" via="corpus/asm/itron-rv32.S:192" at="68:5-24">
   <asm-term name="s10"/>
   <asm-indexed>
    <asm-term value="44"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw s11, 48(sp)" written="sw      s11, 48(sp)" via="corpus/asm/itron-rv32.S:192" at="69:5-24">
   <asm-term name="s11"/>
   <asm-indexed>
    <asm-term value="48"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, runtsk" written="lw      t0, runtsk" via="corpus/asm/itron-rv32.S:192" at="92:5-23">
   <asm-term name="t0"/>
   <asm-term name="runtsk"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw sp, TCB_SP(t0)" written="sw      sp, TCB_SP(t0)" via="corpus/asm/itron-rv32.S:192" at="93:5-27">
   <asm-term name="sp"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="la" text="la t1, ret_int_r" written="la      t1, \label" via="corpus/asm/itron-rv32.S:192" at="94:5-23">
   <asm-term name="t1"/>
   <asm-term name="ret_int_r"/>
  </asm-instruction>
  <asm-instruction mnemonic="sw" text="sw t1, TCB_PC(t0)" written="sw      t1, TCB_PC(t0)" via="corpus/asm/itron-rv32.S:192" at="95:5-27">
   <asm-term name="t1"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="t0"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="j" text="j dispatcher" written="j       dispatcher" at="193:5-23">
   <asm-term name="dispatcher"/>
  </asm-instruction>
  <asm-label name="ret_int_r" at="194:1-11"/>
  <asm-instruction mnemonic="lw" text="lw ra, 0(sp)" written="lw      ra, 0(sp)" via="corpus/asm/itron-rv32.S:195" at="73:5-22">
   <asm-term name="ra"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s0, 4(sp)" written="lw      s0, 4(sp)" via="corpus/asm/itron-rv32.S:195" at="74:5-22">
   <asm-term name="s0"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s1, 8(sp)" written="lw      s1, 8(sp)" via="corpus/asm/itron-rv32.S:195" at="75:5-22">
   <asm-term name="s1"/>
   <asm-indexed>
    <asm-term value="8"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s2, 12(sp)" written="lw      s2, 12(sp)" via="corpus/asm/itron-rv32.S:195" at="76:5-23">
   <asm-term name="s2"/>
   <asm-indexed>
    <asm-term value="12"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s3, 16(sp)" written="lw      s3, 16(sp)" via="corpus/asm/itron-rv32.S:195" at="77:5-23">
   <asm-term name="s3"/>
   <asm-indexed>
    <asm-term value="16"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s4, 20(sp)" written="lw      s4, 20(sp)" via="corpus/asm/itron-rv32.S:195" at="78:5-23">
   <asm-term name="s4"/>
   <asm-indexed>
    <asm-term value="20"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s5, 24(sp)" written="lw      s5, 24(sp)" via="corpus/asm/itron-rv32.S:195" at="79:5-23">
   <asm-term name="s5"/>
   <asm-indexed>
    <asm-term value="24"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s6, 28(sp)" written="lw      s6, 28(sp)" via="corpus/asm/itron-rv32.S:195" at="80:5-23">
   <asm-term name="s6"/>
   <asm-indexed>
    <asm-term value="28"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s7, 32(sp)" written="lw      s7, 32(sp)" via="corpus/asm/itron-rv32.S:195" at="81:5-23">
   <asm-term name="s7"/>
   <asm-indexed>
    <asm-term value="32"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s8, 36(sp)" written="lw      s8, 36(sp)" via="corpus/asm/itron-rv32.S:195" at="82:5-23">
   <asm-term name="s8"/>
   <asm-indexed>
    <asm-term value="36"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s9, 40(sp)" written="lw      s9, 40(sp)" via="corpus/asm/itron-rv32.S:195" at="83:5-23">
   <asm-term name="s9"/>
   <asm-indexed>
    <asm-term value="40"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s10, 44(sp)" written="lw      s10, 44(sp)" via="corpus/asm/itron-rv32.S:195" at="84:5-24">
   <asm-term name="s10"/>
   <asm-indexed>
    <asm-term value="44"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw s11, 48(sp)" written="lw      s11, 48(sp)" via="corpus/asm/itron-rv32.S:195" at="85:5-24">
   <asm-term name="s11"/>
   <asm-indexed>
    <asm-term value="48"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="addi" text="addi sp, sp, CALL_FRAME" written="addi    sp, sp, CALL_FRAME" via="corpus/asm/itron-rv32.S:195" at="86:5-31">
   <asm-term name="sp"/>
   <asm-term name="sp"/>
   <asm-term value="64"/>
  </asm-instruction>
  <asm-label name="leave_interrupt" at="197:1-17"/>
  <asm-instruction mnemonic="lw" text="lw t0, 68(sp)" written="lw      t0, 68(sp)" at="198:5-23">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="68"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="csrw" text="csrw mstatus, t0" written="csrw    mstatus, t0" at="199:5-24">
   <asm-term name="mstatus"/>
   <asm-term name="t0"/>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, 64(sp)" written="lw      t0, 64(sp)" at="200:5-23">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="64"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="csrw" text="csrw mepc, t0" written="csrw    mepc, t0" at="201:5-21">
   <asm-term name="mepc"/>
   <asm-term name="t0"/>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw ra, 0(sp)" written="lw      ra, 0(sp)" at="202:5-22">
   <asm-term name="ra"/>
   <asm-indexed>
    <asm-term value="0"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t0, 4(sp)" written="lw      t0, 4(sp)" at="203:5-22">
   <asm-term name="t0"/>
   <asm-indexed>
    <asm-term value="4"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t1, 8(sp)" written="lw      t1, 8(sp)" at="204:5-22">
   <asm-term name="t1"/>
   <asm-indexed>
    <asm-term value="8"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t2, 12(sp)" written="lw      t2, 12(sp)" at="205:5-23">
   <asm-term name="t2"/>
   <asm-indexed>
    <asm-term value="12"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a0, 16(sp)" written="lw      a0, 16(sp)" at="206:5-23">
   <asm-term name="a0"/>
   <asm-indexed>
    <asm-term value="16"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a1, 20(sp)" written="lw      a1, 20(sp)" at="207:5-23">
   <asm-term name="a1"/>
   <asm-indexed>
    <asm-term value="20"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a2, 24(sp)" written="lw      a2, 24(sp)" at="208:5-23">
   <asm-term name="a2"/>
   <asm-indexed>
    <asm-term value="24"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a3, 28(sp)" written="lw      a3, 28(sp)" at="209:5-23">
   <asm-term name="a3"/>
   <asm-indexed>
    <asm-term value="28"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a4, 32(sp)" written="lw      a4, 32(sp)" at="210:5-23">
   <asm-term name="a4"/>
   <asm-indexed>
    <asm-term value="32"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a5, 36(sp)" written="lw      a5, 36(sp)" at="211:5-23">
   <asm-term name="a5"/>
   <asm-indexed>
    <asm-term value="36"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a6, 40(sp)" written="lw      a6, 40(sp)" at="212:5-23">
   <asm-term name="a6"/>
   <asm-indexed>
    <asm-term value="40"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw a7, 44(sp)" written="lw      a7, 44(sp)" at="213:5-23">
   <asm-term name="a7"/>
   <asm-indexed>
    <asm-term value="44"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t3, 48(sp)" written="lw      t3, 48(sp)" at="214:5-23">
   <asm-term name="t3"/>
   <asm-indexed>
    <asm-term value="48"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t4, 52(sp)" written="lw      t4, 52(sp)" at="215:5-23">
   <asm-term name="t4"/>
   <asm-indexed>
    <asm-term value="52"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t5, 56(sp)" written="lw      t5, 56(sp)" at="216:5-23">
   <asm-term name="t5"/>
   <asm-indexed>
    <asm-term value="56"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="lw" text="lw t6, 60(sp)" written="lw      t6, 60(sp)" at="217:5-23">
   <asm-term name="t6"/>
   <asm-indexed>
    <asm-term value="60"/>
    <asm-term name="sp"/>
   </asm-indexed>
  </asm-instruction>
  <asm-instruction mnemonic="addi" text="addi sp, sp, TRAP_FRAME" written="addi    sp, sp, TRAP_FRAME" at="218:5-31">
   <asm-term name="sp"/>
   <asm-term name="sp"/>
   <asm-term value="80"/>
  </asm-instruction>
  <asm-instruction mnemonic="mret" text="mret" written="mret" at="219:5-9"/>
 </assembly>
</ir>
