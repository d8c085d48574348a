//! Trains a small ResNet, as examples/ocaml/resnet.ml does: resnet DATA CHECKPOINT.pt LAST_EPOCH [DEVICE]

use atenbind::*;

fn unit(inputs: i64, outputs: i64) -> Result<Layer> {
    let conv = Layer::conv_with(inputs, outputs, &[3, 3], LayerConvOptions::default().padding(&[1]).bias(false))?;
    Layer::sequential(&[&conv, &Layer::batch_norm_with(outputs, Default::default())?, &Layer::relu(None)?], None)
}

fn pooled(inputs: i64, outputs: i64) -> Result<Layer> {
    Layer::sequential(&[&unit(inputs, outputs)?, &Layer::max_pool_with(&[2, 2], Default::default())?], None)
}

fn residual(width: i64) -> Result<Layer> {
    let body = Layer::sequential(&[&unit(width, width)?, &unit(width, width)?], None)?;
    Layer::new(&["body"], &[&body.retain()?], move |x, _| x + body.forward(x))
}

/// Mirrors half of the images, and rolls the batch by up to four pixels each way.
fn augment(x: &Tensor) -> Result<Tensor> {
    let mirrored = Tensor::randint_with(2, &[x.shape()?[0], 1, 1, 1], RandintOptions::default().dtype(Dtype::BOOL))?;
    let shifts = (Tensor::randint_with(9, &[2], Default::default())? - 4)?.to_vec()?;
    x.flip(&[3])?.where_self(&mirrored.to(x.device()?)?, x)?.roll(&shifts, Some(&[2, 3]))
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().collect();
    assert!(args.len() > 3, "usage: resnet DATA CHECKPOINT.pt LAST_EPOCH [DEVICE]");
    let device = Device::parse(args.get(4).map_or("cpu", String::as_str))?;
    let data = load(&args[1], device)?;
    manual_seed(0)?;
    let body = [unit(3, 64)?, pooled(64, 128)?, residual(128)?, pooled(128, 256)?, pooled(256, 512)?, residual(512)?];
    let head = [Layer::adaptive_max_pool(&[1, 1], None)?, Layer::flatten(None, None)?, Layer::linear(512, 10, None)?];
    let net = Layer::sequential(&Vec::from_iter(body.iter().chain(&head)), None)?;
    net.to(Some(device), None)?;
    let options = SgdOptions { lr: 0.02, momentum: 0.9, weight_decay: 5e-4, nesterov: true, ..Default::default() };
    let optimizer = Optimizer::sgd(&Vec::from_iter(&net.parameters()?), options)?;
    let schedule = Schedule::cosine(&optimizer, 30, None)?;
    if std::path::Path::new(&args[2]).exists() {
        let saved = weights_load(&args[2], None)?;
        net.load_state_dict(&saved.get("model")?)?;
        optimizer.load_state_dict(&saved.get("optimizer")?)?;
        schedule.load_state_dict(&saved.get("schedule")?)?;
    }
    let loss = |x: &Tensor, y: &Tensor| net.forward(x)?.cross_entropy_with(y, Default::default());
    for epoch in schedule.last_epoch()? + 1..=args[3].parse().expect("LAST_EPOCH is a number") {
        manual_seed(epoch as u64)?;
        net.train(None)?;
        let batches = Batches::new_with(&[&data["x"], &data["y"]], 64, BatchesOptions::default().shuffle(true))?;
        for index in 0..batches.count()? {
            let batch = batches.get(index)?;
            optimizer.zero_grad(None)?;
            loss(&augment(&batch[0])?, &batch[1])?.backward(None, None, None)?;
            optimizer.step()?;
        }
        schedule.step()?;
        net.eval()?;
        println!("epoch {epoch}  loss {:.6}", f64::try_from(&no_grad(|| loss(&data["val_x"], &data["val_y"]))?)?);
        let (model, state, position) = (net.state_dict()?, optimizer.state_dict()?, schedule.state_dict()?);
        let saved = Value::from_entries(&[("model", &model), ("optimizer", &state), ("schedule", &position)])?;
        weights_save(&args[2], &saved, None, None)?;
    }
    Ok(())
}
