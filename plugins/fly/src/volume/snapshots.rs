use tfwasm_sdk::prelude::*;

use super::volume;
use crate::api::{Fly, MACHINES};

/// The snapshots of a volume, which may have been deleted.
#[derive(Schema)]
#[tf(data_source = "fly_volume_snapshots")]
pub struct Snapshots {
    /// The name of the app that holds the volume.
    #[tf(min_length = 1)]
    app: String,
    /// The id of the volume.
    #[tf(min_length = 1)]
    volume_id: String,
    /// Those that Fly has given an id, newest first.
    #[tf(computed)]
    snapshots: Vec<Snapshot>,
}

#[derive(Schema)]
pub struct Snapshot {
    /// What a volume's `snapshot_id` takes.
    #[tf(computed)]
    pub id: String,
    /// When it was taken.
    #[tf(computed)]
    created_at: String,
    /// Such as `created`.
    #[tf(computed)]
    status: Option<String>,
    /// The bytes that it takes up.
    #[tf(computed)]
    size: i64,
    /// The size of the volume then, in bytes.
    #[tf(computed)]
    volume_size: Option<i64>,
    /// Fly's digest of its contents.
    #[tf(computed)]
    digest: Option<String>,
    /// For how many days Fly keeps it.
    #[tf(computed)]
    retention_days: Option<i64>,
}

impl DataSource for Snapshots {
    type Api = Fly;

    fn read(_: &Fly, query: SnapshotsPlan) -> Result<Snapshots> {
        let snapshots = list(&query.app, &query.volume_id)?;
        Ok(Snapshots { app: query.app, volume_id: query.volume_id, snapshots })
    }
}

pub fn list(app: &str, volume_id: &str) -> Result<Vec<Snapshot>> {
    let mut snapshots = Vec::<Snapshot>::from_value(&MACHINES.get(volume(app, volume_id).join("/snapshots")).fetch()?)?;
    snapshots.retain(|snapshot| !snapshot.id.is_empty());
    snapshots.sort_by(|one, other| other.created_at.cmp(&one.created_at));
    Ok(snapshots)
}
