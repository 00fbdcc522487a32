package org.libtg;

import java.util.AbstractList;
import java.util.List;
import java.util.RandomAccess;

/** An unmodifiable list of tensors, which can be closed together or one by one. */
public final class Tensors extends AbstractList<Tensor> implements RandomAccess, AutoCloseable {
  private final List<Tensor> tensors;

  Tensors(List<Tensor> tensors) {
    this.tensors = tensors;
  }

  @Override
  public Tensor get(int index) {
    return tensors.get(index);
  }

  @Override
  public int size() {
    return tensors.size();
  }

  /** Closes every tensor. */
  @Override
  public void close() {
    tensors.forEach(Tensor::close);
  }
}
