package org.libtg;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * Names to handles, in insertion order. It keeps its entries alive by itself, and each handle that
 * it gives is a new one, to be closed.
 */
public final class Dict extends Model {
  Dict(Call call, long pointer) {
    super(call, pointer);
  }

  /** A dictionary of one entry, to which {@link #set} adds more. */
  public static Dict of(String name, Handle handle) {
    return of(Map.of(name, handle));
  }

  /**
   * A dictionary of the map's entries: in its order if it is a {@code LinkedHashMap} or a {@code
   * SortedMap}, and otherwise in that of their names.
   */
  public static Dict of(Map<String, ? extends Handle> entries) {
    // Map.of has another order in each run, and a checkpoint lists an optimizer's state by
    // position.
    boolean hasOrder = entries instanceof LinkedHashMap || entries instanceof SortedMap;
    Map<String, ? extends Handle> ordered = hasOrder ? entries : new TreeMap<>(entries);
    return Scope.call(() -> {
      Dict dict = create();
      ordered.forEach(dict::set);
      return dict;
    });
  }

  /**
   * Adds or replaces an entry, and returns this dictionary. Refuses one that would make it contain
   * itself.
   */
  public Dict set(String name, Handle handle) {
    try (Call call = new Call()) {
      Call.check(Native.tg_dict_set(
          call.use(this, "this dict"), Text.encode(name, "name"), call.use(handle, "handle")));
      handle.enterDictionary();
      ref.watchWith(call.meter());
      return this;
    }
  }

  /** A new handle to the entry. Refuses an unknown name, and an entry of another type. */
  public <T extends Handle> T get(String name, Class<T> type) {
    return get(name).expect(type, "the entry \"" + name + "\"");
  }

  /** A new handle to an entry that is a tensor. */
  public Tensor tensor(String name) {
    return get(name, Tensor.class);
  }

  /** The entries' names, in order. */
  public List<String> names() {
    try (Call call = new Call()) {
      long dict = call.use(this, "this dict");
      return LongStream.range(0, size())
          .mapToObj(index -> Text.decode(Native.tg_dict_name(dict, index)))
          .toList();
    }
  }

  /** The entries, in order, as an optimizer takes them. Refuses one that is no tensor. */
  public Tensors tensors() {
    try (Call call = new Call()) {
      long[] tensors = Call.results(size());
      Call.check(Native.tg_dict_tensors(call.use(this, "this dict"), tensors.length, tensors));
      return call.tensors(tensors);
    }
  }
}
