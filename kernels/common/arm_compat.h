/* For Arm Compiler 6's header of this name. A switch needs none of its functions. */
