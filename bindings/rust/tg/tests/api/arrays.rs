use ndarray::{array, s, Array1, Array2, ArrayD};

use super::*;

#[test]
fn arrays_of_any_layout_come_back_the_same() -> Result<()> {
    let (_, device) = interpreting();
    let whole = array![[1, 2, 3], [4, 5, 6i16]];
    let layouts = [
        whole.clone(),
        whole.clone().reversed_axes(),
        whole.clone().slice_move(s![..;-1, ..;2]),
        whole.clone().slice_move(s![.., 1..1]),
    ];
    for array in layouts {
        let expected = array.clone();
        assert_eq!(Array2::<i16>::try_from(&Tensor::from_array(&device, &array.view()))?, expected);
        assert_eq!(Array2::<i16>::try_from(&Tensor::wrap_array(&device, array))?, expected);
    }
    Ok(())
}

#[test]
fn a_wrapped_array_is_not_copied_and_other_types_are_refused() -> Result<()> {
    let (_, device) = interpreting();
    let array = array![[1f32, 2.0]];
    let address = array.as_ptr().cast();
    let x = Tensor::wrap_array(&device, array);
    assert_eq!(x.data_pointer()?, address);
    assert_eq!(ArrayD::<f32>::try_from(&x)?.shape(), [1, 2]);
    assert_refused(x.assign(0), ErrorKind::Argument, "readonly");
    assert_refused(Array1::<f32>::try_from(&x), ErrorKind::Shape, "[1, 2] does not have 1 axes");
    assert_refused(Array2::<f64>::try_from(&x), ErrorKind::DType, "float32, not float64");
    Ok(())
}
