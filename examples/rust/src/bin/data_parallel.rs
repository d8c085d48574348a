//! Trains one network on several processes: torchrun --nproc-per-node 2 --no-python data_parallel OUTPUT [DEVICE]

use atenbind::*;

/// The rows of one step, over all the ranks.
const BATCH: i64 = 32;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let group = ProcessGroup::new_with(Default::default())?;
    let (rank, ranks) = (group.rank()?, group.world_size()?);
    let device = match args.get(2).map_or("cpu", String::as_str) {
        "cpu" => Device::CPU,
        kind => Device::parse(&format!("{kind}:{}", group.local_rank()?))?,
    };

    // Every rank has the same data, and shuffles it alike.
    manual_seed(0)?;
    let x = Tensor::randn_with(&[256, 4], Default::default())?.to(device)?;
    let y = x.sin()?.sum_dim(Some(&[1]), true, None)?;
    let order = Generator::new(Device::CPU, 0)?;

    manual_seed(1 + rank as u64)?;
    let net = Layer::sequential(&[&Layer::linear(4, 16, None)?, &Layer::tanh()?, &Layer::linear(16, 1, None)?], None)?;
    net.to(Some(device), None)?;
    let parameters = net.parameters()?;
    // From here on all ranks have rank 0's weights, and each backward pass averages the gradients.
    DataParallel::new(&group, &Vec::from_iter(&parameters), None)?;
    let optimizer = Optimizer::sgd(&Vec::from_iter(&parameters), SgdOptions { lr: 0.05, ..Default::default() })?;

    for epoch in 1..=5 {
        let share = BatchesOptions::default().shuffle(true).generator(&order).rank(rank).world_size(ranks);
        let batches = Batches::new_with(&[&x, &y], BATCH / ranks, share)?;
        for index in 0..batches.count()? {
            let batch = batches.get(index)?;
            optimizer.zero_grad(None)?;
            net.forward(&batch[0])?.mse_loss(&batch[1], None)?.backward(None, None, None)?;
            optimizer.step()?;
        }
        if rank == 0 {
            println!("epoch {epoch}  loss {:.6}", f64::try_from(&net.forward(&x)?.mse_loss(&y, None)?)?);
        }
    }
    if rank == 0 {
        weights_save(args.get(1).map_or("net.safetensors", String::as_str), &net.state_dict()?, None, None)?;
    }
    group.destroy()
}
