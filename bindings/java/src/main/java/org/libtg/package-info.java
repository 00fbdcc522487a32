/**
 * libtg: train, compile and ship a model from one small library.
 *
 * <p>Start from a {@link org.libtg.Context} and its {@link org.libtg.Device}, make a {@link
 * org.libtg.Tensor}, and wrap a function of tensors in a {@link org.libtg.Jit}.
 *
 * <p>Every {@link org.libtg.Handle} that a method returns is the caller's, to be closed directly or
 * by a {@link org.libtg.Scope}. Arguments are only borrowed. Handles keep alive what they need, so
 * they may be closed in any order, and any thread may use or close them. The JVM may exit while
 * other threads are in libtg.
 *
 * <p>What the library refuses is a {@link org.libtg.TgException}. A null argument, unless it is
 * said to be allowed, is a {@code NullPointerException}; null options are the defaults. Negative
 * axes count from the end.
 */
package org.libtg;
