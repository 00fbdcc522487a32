package org.libtg;

/** The owner of a {@link Ref}: what a {@link Call} needs of a handle. */
abstract class Resource {
  final Ref ref;

  /** Takes over what a C function returned during the call, or throws the error that it holds. */
  Resource(Call call, long pointer) {
    Call.checkHandle(pointer);
    ref = new Ref(this, pointer, this instanceof Context ? new Meter(pointer) : call.meter());
  }
}
